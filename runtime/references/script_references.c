// GlobalRef and WeakRef, through which scripts reach the tables that hosts use.
//
// A GlobalRef behaves as a host's handle does: losing it without `delete()` is a leak. A WeakRef is
// for everyday use, as in a cache, so it gives its entry back when it is itself collected.

#include "runtime/references/references.h"

typedef struct {
  Runtime *runtime;
  Reference reference;  // Kept after deletion, so that the table can say what is wrong with it.
  bool is_deleted;
} ScriptReference;

static ScriptReference *payload_of(Value receiver) {
  return (ScriptReference *)as_foreign(receiver)->payload;
}

static Value allocate(Thread *thread, const Value *args, RefKind kind) {
  Foreign *foreign = foreign_new(thread, as_class(args[0]), sizeof(ScriptReference));
  Reference reference = foreign ? references_add(thread, kind, args[1], NULL) : 0;
  if (!reference) return VALUE_FAILED;
  *(ScriptReference *)foreign->payload = (ScriptReference){runtime_of(thread), reference, false};
  publish();
  return value_from_object(foreign);
}

Value global_ref_allocate(Thread *thread, Value *args) {
  return allocate(thread, args, REF_GLOBAL);
}

Value weak_ref_allocate(Thread *thread, Value *args) { return allocate(thread, args, REF_WEAK); }

void weak_ref_finalize(void *payload) {
  const ScriptReference *self = payload;
  if (self->reference && !self->is_deleted) references_remove(self->runtime, self->reference, NULL);
}

NATIVE(reference_value) { return references_get(thread, payload_of(args[0])->reference); }

NATIVE(reference_delete) {
  ScriptReference *self = payload_of(args[0]);
  STORE_RELAXED(self->is_deleted, true);
  references_remove(self->runtime, self->reference, NULL);
  return VALUE_NULL;
}

const NativeMethod GLOBAL_REF_METHODS[] = {
    PRIMITIVE("value", reference_value),
    PRIMITIVE("delete()", reference_delete),
    END_OF_METHODS,
};

const NativeMethod WEAK_REF_METHODS[] = {
    PRIMITIVE("value", reference_value),
    PRIMITIVE("delete()", reference_delete),
    END_OF_METHODS,
};
