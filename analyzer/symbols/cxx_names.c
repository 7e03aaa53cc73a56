#include "symbols/cxx_names.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "util/array.h"
#include "util/text.h"

#define LONGEST_NAME 80
#define LONGEST_ARGUMENTS 24
#define THREAD_START "std::thread::_Invoker<std::tuple<"

struct outline {
    char text[1024];
    size_t length;
};

static void append(struct outline *outline, const char *text, size_t length)
{
    if (length >= sizeof outline->text - outline->length)
        length = sizeof outline->text - outline->length - 1;
    memcpy(outline->text + outline->length, text, length);
    outline->length += length;
    outline->text[outline->length] = '\0';
}

/* The length of the bracketed text that starts here. In parentheses, < and > may be operators. */
static size_t group_length(const char *text)
{
    int angles = 0, others = 0;
    size_t length = 0;

    do {
        const char next = text[length++];

        others += !!strchr("({[", next) - !!strchr(")}]", next);
        if (!others)
            angles += (next == '<') - (next == '>');
    } while (text[length] && (angles > 0 || others > 0));
    return length;
}

/* Of a word, or of an operator's name with its brackets, or else 1. */
static size_t word_length(const char *text)
{
    size_t length = 0;

    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    if (length != strlen("operator") || !text_starts_with(text, "operator"))
        return length ? length : 1;
    if (text_starts_with(text + length, "()") || text_starts_with(text + length, "[]"))
        return length + 2;
    return length + strspn(text + length, "<>=-!+*/%&|^~");
}

/* The inline namespaces in which libraries keep their versions, such as THRUST_300001_SM_750_NS,
 * _V_300001_SM_750, __cxx11 and __4. */
static bool is_version(const char *word, size_t length)
{
    static const char *const prefixes[] = {"THRUST_", "CUB_", "_V_", "_RMM_", "__cxx", "__"};

    for (size_t i = 0; text_starts_with(word + length, "::") && i < COUNT_OF(prefixes); i++) {
        if (text_starts_with(word, prefixes[i]) &&
            isdigit((unsigned char)word[strlen(prefixes[i])]))
            return true;
    }
    return false;
}

/* Adds what is kept of the name's next part, and returns that part's length. */
static size_t take_part(struct outline *outline, const char *name, size_t longest_arguments)
{
    static const char call[] = "::operator()";
    size_t length = strchr("<({[", *name) ? group_length(name) : word_length(name);

    if (text_starts_with(name, "(anonymous namespace)::") || is_version(name, length))
        return length + strlen("::");
    if (text_starts_with(name, "[abi:"))
        return length;
    if (*name == '(' && outline->length) {
        /* Parameters end a name, unless it is of something local to that function. */
        length += text_starts_with(name + length, " const") ? strlen(" const") : 0;
        return text_starts_with(name + length, "::") ? length : strlen(name);
    }
    if (text_starts_with(name, "{lambda")) {
        append(outline, "{lambda}", strlen("{lambda}"));
        return length + (text_starts_with(name + length, call) ? strlen(call) : 0);
    }
    if (*name == '<' && outline->length && length > longest_arguments)
        append(outline, "<...>", strlen("<...>"));
    else
        append(outline, name, length);
    return length;
}

/* The name ends at any of the `ends` that is outside brackets. */
static struct outline outline_of(const char *name, size_t longest_arguments, const char *ends)
{
    struct outline outline = {"", 0};

    while (*name && !strchr(ends, *name))
        name += take_part(&outline, name, longest_arguments);
    return outline;
}

bool cxx_starts_thread(const char *function)
{
    return text_starts_with(function, "std::") && strstr(function, THREAD_START);
}

struct short_name cxx_short_name(const char *function)
{
    const char *ends = "";
    struct short_name result;

    if (cxx_starts_thread(function) && strstr(function, "{lambda")) {
        function = strstr(function, THREAD_START) + strlen(THREAD_START);
        ends = ",>";
    }

    struct outline outline = outline_of(function, LONGEST_ARGUMENTS, ends);
    if (outline.length > LONGEST_NAME)
        outline = outline_of(function, strlen("<...>"), ends);

    const char *rest = outline.text;
    for (const char *scope; strlen(rest) > LONGEST_NAME && (scope = strstr(rest + 1, "::"));)
        rest = scope;
    snprintf(result.text, sizeof result.text, "%s%.*s", rest == outline.text ? "" : "...",
             LONGEST_NAME, rest);
    return result;
}

bool cxx_is_of_toolkit(const char *function)
{
    static const char *const outermost[] = {"std::", "__gnu_cxx::", "cuda::", "thrust::", "cub::"};

    for (size_t i = 0; i < COUNT_OF(outermost); i++) {
        if (text_starts_with(function, outermost[i]))
            return true;
    }
    /* THRUST_CUB_WRAPPED_NAMESPACE puts these two inside one of the program's own. */
    const char *inner = function + word_length(function);
    return *function &&
           (text_starts_with(inner, "::thrust::") || text_starts_with(inner, "::cub::"));
}
