/* How much of each card each process holds. Processes that name the same state file share cards. */
#ifndef SIMULATOR_CARD_H
#define SIMULATOR_CARD_H

#include "driver/driver.h"

void card_join(void);
void card_forget(void);

bool card_charge(int card, uint64_t bytes);
void card_refund(int card, uint64_t bytes);

CUuuid card_uuid(int card);
int card_bus(int card);
void card_describe(int card, struct card_view *view);

/* Sets a lock that lasts as long as any descriptor or mapping of this open file does. */
bool file_hold(int file, size_t byte, short lock_type);
bool file_is_held(int file, size_t byte);

#endif
