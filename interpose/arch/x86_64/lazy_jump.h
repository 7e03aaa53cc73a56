/* A jump that is written over the start of a function, and finds its target at the first call. */
#ifndef VRAMTRACE_ARCH_LAZY_JUMP_H
#define VRAMTRACE_ARCH_LAZY_JUMP_H

#include <string.h>

#include "processor.h"

enum { LAZY_JUMP_BYTES = 13 };

/* The jump goes to wherever the slot points, and leaves the slot's address in r11, which no call
 * has a use for. */
static inline void lazy_jump_write(unsigned char code[static LAZY_JUMP_BYTES], void *const *slot)
{
    static const unsigned char load_r11[] = {0x49, 0xbb}, jump_through_r11[] = {0x41, 0xff, 0x23};

    code = mempcpy(code, load_r11, sizeof load_r11);
    code = mempcpy(code, &slot, sizeof slot);
    memcpy(code, jump_through_r11, sizeof jump_through_r11);
}

/* Defines `entry`, for a slot to point to at first. It calls `find` with the slot's address, and
 * goes on to what that returns. The function must take no floating-point arguments. */
#define DEFINE_LAZY_JUMP_ENTRY(entry, find)                                                     \
    __attribute__((visibility("hidden"))) void entry(void);                                     \
    __asm__(".pushsection .text\n"                                                              \
            ".globl " #entry "\n.hidden " #entry "\n.type " #entry ", @function\n" #entry ":\n" \
            "    .cfi_startproc\n"                                                              \
            "    endbr64\n"                                                                     \
            "    .irp saved, rax, rdi, rsi, rdx, rcx, r8, r9\n"                                 \
            "    push %\\saved\n"                                                               \
            "    .cfi_adjust_cfa_offset 8\n"                                                    \
            "    .endr\n"                                                                       \
            "    mov %r11, %rdi\n"                                                              \
            "    call " #find "\n"                                                              \
            "    mov %rax, %r11\n"                                                              \
            "    .irp saved, r9, r8, rcx, rdx, rsi, rdi, rax\n"                                 \
            "    pop %\\saved\n"                                                                \
            "    .cfi_adjust_cfa_offset -8\n"                                                   \
            "    .endr\n"                                                                       \
            "    jmp *%r11\n"                                                                   \
            "    .cfi_endproc\n"                                                                \
            ".popsection\n")

#endif
