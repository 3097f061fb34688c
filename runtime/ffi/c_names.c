#include "runtime/ffi/c_names.h"

#include <string.h>
#include <sys/types.h>

#include "base/text.h"

// clang-format off
#define NAMED(name, Type, c_kind) {name, {.kind = (c_kind), .size = sizeof(Type), .alignment = _Alignof(Type)}}
#define NAMED_INTEGER(name, Type) NAMED(name, Type, (Type)-1 > 0 ? C_UNSIGNED : C_SIGNED)
#define INTEGER(Type) NAMED_INTEGER(#Type, Type)
#define WITH_OR_WITHOUT_INT(Type) INTEGER(Type), NAMED_INTEGER(#Type " int", Type)
#define WITH_OR_WITHOUT_T(name) INTEGER(name##_t), NAMED_INTEGER(#name, name##_t)

static const struct {
  const char *name;
  CType type;
} NAMES[] = {
    {"void", {.kind = C_VOID, .alignment = 1}},
    NAMED("bool", bool, C_BOOL), NAMED("_Bool", bool, C_BOOL),
    NAMED("float", float, C_FLOAT), NAMED("double", double, C_FLOAT),
    NAMED("pointer", void *, C_POINTER), NAMED("string", char *, C_STRING),

    INTEGER(int), NAMED_INTEGER("uint", unsigned),
    INTEGER(char), INTEGER(signed char), INTEGER(unsigned char),
    WITH_OR_WITHOUT_INT(signed), WITH_OR_WITHOUT_INT(unsigned),
    WITH_OR_WITHOUT_INT(short), WITH_OR_WITHOUT_INT(signed short), WITH_OR_WITHOUT_INT(unsigned short),
    WITH_OR_WITHOUT_INT(long), WITH_OR_WITHOUT_INT(signed long), WITH_OR_WITHOUT_INT(unsigned long),
    WITH_OR_WITHOUT_INT(long long), WITH_OR_WITHOUT_INT(signed long long),
    WITH_OR_WITHOUT_INT(unsigned long long),

    WITH_OR_WITHOUT_T(int8), WITH_OR_WITHOUT_T(int16), WITH_OR_WITHOUT_T(int32), WITH_OR_WITHOUT_T(int64),
    WITH_OR_WITHOUT_T(uint8), WITH_OR_WITHOUT_T(uint16), WITH_OR_WITHOUT_T(uint32), WITH_OR_WITHOUT_T(uint64),

    INTEGER(size_t), INTEGER(ssize_t), INTEGER(ptrdiff_t), INTEGER(intptr_t), INTEGER(uintptr_t),
    INTEGER(wchar_t), INTEGER(off_t), INTEGER(time_t), INTEGER(mode_t), INTEGER(pid_t),
    INTEGER(uid_t), INTEGER(gid_t),
};
// clang-format on

const CType *c_names_find(const char *name) {
  for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
    if (strcmp(NAMES[i].name, name) == 0) return &NAMES[i].type;
  }
  return NULL;
}

const char *c_names_suggest(const char *name) {
  TextSuggestion suggestion = {.typed = name, .length = strlen(name)};
  for (size_t i = 0; i < COUNT_OF(NAMES); i++) text_consider(&suggestion, NAMES[i].name);
  return suggestion.best;
}
