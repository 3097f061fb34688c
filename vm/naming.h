// What the diagnostics call a function and its file. No two share a name.
//
// A name is as short as it can be, "Owner.member", and grows only by what tells it from another:
//
//   Tree.check   Tree.new(_)   main.(script)   a method, a constructor, a module's top level
//   Tree.walk(_).{12}   Tree.walk(_).{12#2}    a block by its line, and the second on that line
//   Tree.static.check                          if instances have a `check` too
//   Tree#2.check                               of the second class Tree in one file
//   csv.Reader.scan()   xml.Reader.scan()      if two modules have a Reader.scan()
//   a/util.(script)   b/util.(script)          if two folders have a util
//   main.(script)@eval-5c1e07b2                text compiled into a module after its first
//
// The compiler sees all of one text, and settles the collisions within it. Those between modules
// come to light later, so each short name has a *claim*. When a second function wants it, both go
// by their long names, and neither depends on the order of imports. But a trace or a recording
// cannot take back what it has written, so a function whose short name has been shown keeps it.
//
// Error traces are Wren's, and use none of this.

#ifndef NESTBOX_VM_NAMING_H
#define NESTBOX_VM_NAMING_H

#include "base/arena.h"
#include "base/hash.h"
#include "vm/object.h"

typedef struct NameClaim NameClaim;

// A block has that of the function around it, but for its own number.
typedef struct {
  NameClaim *claim;       // NULL if the short name is safe.
  uint32_t text_hash;     // 0 in a module's first text.
  uint32_t class_number;  // These two count the earlier ones that would have had the same name.
  uint32_t block_number;
  bool says_static;
  bool is_getter_beside_method;  // `count` beside `count()`, which not every format tells apart.
} Naming;

// A VM's claims. The compiler's lock guards them. They start out zeroed.
typedef struct {
  WordMap by_hash;
  Arena arena;
} NameClaims;

void name_claims_free(NameClaims *claims);

// The caller of these two holds the compiler's lock. They return false if memory runs out.
MUST_CHECK bool naming_claim_module(Vm *vm, Module *module);
MUST_CHECK bool naming_claim_method(Vm *vm, const Module *module, const String *class_name,
                                    const char *signature, Naming *naming);

// The rest need no lock.
void function_append_owner_name(const Function *function, Buffer *out);
void function_append_member_name(const Function *function, Buffer *out);
void function_append_full_name(const Function *function, Buffer *out);
// For a class by itself, as what is allocated. It grows if any other class has its name.
void class_append_name(const Class *class, Buffer *out);

// Names the text that the function's lines count in: "main", "a/util" or "main@eval-5c1e07b2".
void function_append_origin(const Function *function, Buffer *out);
// The same as a file's name: "main.wren". A text that is in no file gets no extension.
void function_append_file_name(const Function *function, Buffer *out);

#endif
