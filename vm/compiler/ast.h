// The syntax tree.
//
// Whatever can be long without being nested is a flat list of children: `a + b + c + d` is one
// CHAIN and `if ... else if ...` one IF. So the tree is only as deep as the source is nested, which
// the parser limits, and every pass can recurse.

#ifndef NESTBOX_VM_COMPILER_AST_H
#define NESTBOX_VM_COMPILER_AST_H

#include "vm/class_definition.h"
#include "vm/compiler/unit.h"

// X(name), with the children in the comment.
#define NODE_KINDS(X)                                                               \
  X(LITERAL)                                                                        \
  X(LIST)          /* elements */                                                   \
  X(MAP)           /* key, value, key, value... */                                  \
  X(INTERPOLATION) /* parts */                                                      \
  X(NAME)          /* the value, if it is assigned to; likewise the next two */     \
  X(FIELD)                                                                          \
  X(STATIC_FIELD)                                                                   \
  X(THIS)                                                                           \
  X(SUPER)       /* only ever a chain's receiver */                                 \
  X(CHAIN)       /* receiver, SEND, SEND...; each goes to the result of the last */ \
  X(SEND)        /* arguments */                                                    \
  X(AND)         /* operands */                                                     \
  X(OR)          /* operands */                                                     \
  X(CONDITIONAL) /* condition, value, condition, value... otherwise */              \
  X(FUNCTION)    /* PARAMETERs, then a BLOCK or an expression; none if foreign */   \
  X(PARAMETER)                                                                      \
  X(BLOCK)    /* statements */                                                      \
  X(VAR)      /* the initial value */                                               \
  X(CLASS)    /* superclass, a FUNCTION for each method */                          \
  X(IMPORT)   /* an IMPORTED for each variable */                                   \
  X(IMPORTED) /* a LITERAL of its name in the other module */                       \
  X(IF)       /* condition, statement, condition, statement... maybe otherwise */   \
  X(WHILE)    /* condition, body */                                                 \
  X(FOR)      /* sequence, body */                                                  \
  X(BREAK)                                                                          \
  X(CONTINUE)                                                                       \
  X(RETURN) /* maybe a value */

typedef enum {
#define DECLARE_NODE_KIND(name) NODE_##name,
  NODE_KINDS(DECLARE_NODE_KIND)
#undef DECLARE_NODE_KIND
} NodeKind;

typedef struct Local {
  String *name;
  bool is_assigned;  // After its declaration.
  bool is_captured;
  Register reg;  // Set by the code generator.
} Local;

// A closure copies what it captures, so one that can change must be shared through a cell.
static inline bool local_needs_cell(const Local *local) {
  return local->is_assigned && local->is_captured;
}

// What a name refers to or declares. A FIELD, THIS and SUPER are bound to `this`.
typedef struct {
  enum { BOUND_TO_LOCAL, BOUND_TO_CAPTURE, BOUND_TO_VARIABLE } kind;
  uint16_t capture;
  uint8_t field;
  union {
    Local *local;
    Variable *variable;
  };
} Binding;

typedef struct {
  FunctionKind kind;
  String *name;  // A method's signature.
  Symbol symbol;
  Symbol initializer;
  bool is_static;
  bool is_foreign;
  int arity;
  // Set by the resolver.
  Local receiver;     // Register 0.
  Binding *captures;  // Each as the function around this one sees it.
  size_t capture_count;
} FunctionInfo;

typedef struct Node {
  struct Node *first;  // Children.
  struct Node *last;
  struct Node *next;  // The next sibling.
  Token token;        // Names it, holds a literal's value, and gives its line.
  uint8_t kind;
  bool assigns_local;  // Somewhere inside. Set by the resolver.
  bool is_implicit;    // A THIS that is not written.
  union {
    Binding binding;
    struct {
      Symbol symbol;
      int argument_count;
      String *signature;
    } send;
    FunctionInfo *function;
  };
  ClassTemplate *class;  // For a CLASS; its binding is that of its name.
} Node;

#define FOR_EACH_NODE(node, first_node) for (Node *node = (first_node); node; node = node->next)

static inline String *node_name(const Node *node) { return as_string(node->token.value); }

// The passes. Each reports its errors to the unit.
Node *parse(Unit *unit);
void resolve(Unit *unit, Node *script);
Function *generate(Unit *unit, Node *script);

// For the parser and the resolver.
Node *node_new(Unit *unit, NodeKind kind, Token token);
Node *node_append(Node *parent, Node *child);  // Returns the parent.

// How a method is named and called.
typedef enum {
  SIGNATURE_GETTER,            // name
  SIGNATURE_METHOD,            // name(_,_)
  SIGNATURE_SETTER,            // name=(_)
  SIGNATURE_SUBSCRIPT,         // [_,_]
  SIGNATURE_SUBSCRIPT_SETTER,  // [_,_]=(_)
  SIGNATURE_INITIALIZER,       // init name(_,_)
} SignatureKind;

// `count` includes a setter's value.
String *signature_new(Unit *unit, SignatureKind kind, const Token *name, int count);
// Fills in a SEND whose arguments are all there.
void send_set_signature(Unit *unit, Node *send, SignatureKind kind, const Token *name);

#endif
