#include "vm/events.h"

#include "vm/thread_list.h"

static bool has(EventMask mask, EventKind kind) { return mask >> kind & 1; }

static void tell(const Listener *listener, const Event *event) {
  listener->handlers[event->kind](listener->context, event);
}

void events_deliver(const Listeners *listeners, const Event *event) {
  for (const Listener *each = LOAD_ACQUIRE(listeners->newest); each; each = each->next) {
    if (has(LOAD_ACQUIRE(each->interests), event->kind)) tell(each, event);
  }
}

static void pass_on_collection(void *listener, const GcRecord *record) {
  tell(listener, &(Event){EVENT_COLLECTION, .collection = record});
}

static void set_interests(Listener *listener, EventMask interests) {
  bool has_changed = has(listener->interests ^ interests, EVENT_COLLECTION);
  STORE_RELEASE(listener->interests, interests);
  if (!has_changed) return;
  if (has(interests, EVENT_COLLECTION)) {
    listener->heap.context = listener;
    listener->heap.on_collection = pass_on_collection;
    gc_add_listener(&listener->heap);
  } else {
    gc_remove_listener(&listener->heap);
  }
}

// Adds the listener if it is new, and brings the union of all interests up to date.
static void update_list(Listeners *listeners, Listener *listener) {
  EventMask all = listener->interests;
  bool is_listed = false;
  for (const Listener *each = listeners->newest; each; each = each->next) {
    all |= each->interests;
    is_listed |= each == listener;
  }
  if (!is_listed) {
    listener->next = listeners->newest;
    STORE_RELEASE(listeners->newest, listener);
  }
  STORE_RELEASE(listeners->interests, all);
}

void events_listen(ThreadList *list, Listener *listener, EventMask interests) {
  for (EventKind kind = 0; kind < EVENT_COUNT; kind++) {
    if (!listener->handlers[kind]) interests &= ~(1U << kind);
  }
  SCOPED_LOCK(&list->lock);
  EventMask gained = interests & ~listener->interests, dropped = listener->interests & ~interests;
  if (!gained && !dropped) return;
  set_interests(listener, interests);
  update_list(&list->listeners, listener);
  FOR_EACH_THREAD (thread, list) {
    if (has(gained, EVENT_THREAD_ATTACH))
      tell(listener, &(Event){EVENT_THREAD_ATTACH, .thread = thread});
    if (has(dropped, EVENT_THREAD_DETACH))
      tell(listener, &(Event){EVENT_THREAD_DETACH, .thread = thread});
    if (has(gained, EVENT_INSTRUCTION)) thread_request(thread, 0);
  }
}

void events_drop_listeners(Listeners *listeners) {
  for (Listener *each = listeners->newest; each; each = each->next) set_interests(each, NO_EVENTS);
  STORE_RELAXED(listeners->interests, NO_EVENTS);
  STORE_RELAXED(listeners->newest, NULL);
}

void events_drop_after_fork(Listeners *listeners) {
  listeners->interests = NO_EVENTS;
  for (Listener **link = &listeners->newest; *link;) {
    Listener *listener = *link;
    if (listener->survives_fork) {
      listeners->interests |= listener->interests;
      link = &listener->next;
    } else {
      set_interests(listener, NO_EVENTS);
      *link = listener->next;
    }
  }
}
