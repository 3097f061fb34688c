// Names go in a table's last column, where neither their length nor their script can upset it.

#include "base/text.h"
#include "base/utf8.h"
#include "hprof/analysis/report.h"

typedef struct {
  Buffer *out;
  const HeapAnalysis *analysis;
  const HeapTextStyle *style;
} Page;

// Where a label and its value start, below a numbered item.
enum { LABEL_COLUMN = 5, VALUE_COLUMN = 15 };
// Where a table's text starts, after a count and a size.
enum { ROW_TEXT_COLUMN = 25 };

// The overview lists a few duplicates, if they are a tenth of the heap or else a large amount.
enum { OVERVIEW_DUPLICATES = 3, NOTABLE_WASTE = 64 * 1024, LEAST_WASTE = 1024 };

static void put(const Page *page, const char *text) { text_append_printable_text(page->out, text); }

static void end_line(const Page *page) { buffer_append_byte(page->out, '\n'); }

static const char *plural(uint64_t count, const char *ending) { return count == 1 ? "" : ending; }

static void put_heading(const Page *page, const char *title, const char *name) {
  buffer_printf(page->out, "\n%s%s", page->style->has_color ? "\x1b[1m" : "", title);
  put(page, name);
  buffer_append_text(page->out, page->style->has_color ? "\x1b[0m\n" : "\n");
}

static ShortText share_of_heap(const Page *page, uint64_t bytes) {
  uint64_t live = page->analysis->bytes - page->analysis->unreachable_bytes;
  return text_fixed(live ? 100.0 * (double)bytes / (double)live : 0, 1);
}

static ShortText with_sign(int64_t change, ShortText (*format)(uint64_t)) {
  ShortText digits = format(change < 0 ? -(uint64_t)change : (uint64_t)change);
  if (change == 0) return digits;
  ShortText result = {{change < 0 ? '-' : '+'}};
  memcpy(result.text + 1, digits.text, sizeof result.text - 2);
  return result;
}

static size_t count_characters(const Buffer *text) {
  size_t count = 0;
  for (size_t i = 0; i < text->length; i++) count += !utf8_is_continuation(text->bytes[i]);
  return count;
}

// Goes on with a line that has reached `indent`, and ends it.
static void put_path(const Page *page, const HeapPath *path, size_t indent) {
  if (!path->text) {
    buffer_append_text(page->out, "nothing: it is unreachable\n");
    return;
  }
  SCOPED_BUFFER(piece);
  size_t column = indent;
  for (size_t i = 0; i <= path->steps.count; i++) {
    buffer_truncate(&piece, 0);
    if (i > 0) buffer_append_text(&piece, " -> ");
    if (i < path->steps.count) {
      heap_step_append(&piece, &path->steps.items[i]);
    } else {
      buffer_append_text(&piece, path->target);
    }
    if (i > 0 && column + count_characters(&piece) > page->style->width) {
      column = indent + 1;
      buffer_printf(page->out, "\n%*s", (int)column, "");
    }
    put(page, buffer_text(&piece));
    column += count_characters(&piece);
  }
  page->out->failed |= piece.failed;
  end_line(page);
  if (!path->fiber) return;
  buffer_printf(page->out, "%*s(", (int)indent, "");
  put(page, path->fiber);
  buffer_append_text(page->out, ")\n");
}

static void put_label(const Page *page, const char *label) {
  buffer_printf(page->out, "%*s%-*s", LABEL_COLUMN, "", VALUE_COLUMN - LABEL_COLUMN, label);
}

static void put_origin(const Page *page, const HeapOrigin *origin) {
  for (size_t i = 0; i < origin->frames.count; i++) {
    const HeapFrame *frame = &origin->frames.items[i];
    if (origin->skipped_frames > 0 && i == origin->frames.count - 1) {
      buffer_printf(page->out, "%*s... %u more\n", VALUE_COLUMN, "", origin->skipped_frames);
    }
    put_label(page, i == 0 ? "made at" : "  from");
    put(page, frame->file);
    if (frame->line > 0) buffer_printf(page->out, ":%u in ", frame->line);
    put(page, frame->method);
    if (i == 0) {
      buffer_printf(page->out, ": about %s of ", text_size(origin->bytes).text);
      put(page, origin->class_name);
      buffer_printf(page->out, ", by %s sample%s", text_count(origin->samples).text,
                    plural(origin->samples, "s"));
    }
    end_line(page);
  }
}

static void put_origins(const Page *page, const HeapOrigins *origins) {
  for (size_t i = 0; i < origins->count; i++) put_origin(page, &origins->items[i]);
  if (origins->count > 0 || !page->analysis->has_origins) return;
  put_label(page, "made at");
  buffer_append_text(page->out, "unknown: none of these was sampled\n");
}

static void put_cut(const Page *page, const char *dump, const char *cause) {
  buffer_printf(page->out, "Only a part of %s was read: ", dump);
  put(page, cause);
  put(page, ".");
  buffer_append_text(
      page->out,
      "\nIts counts and sizes are too low, and \"(cut off)\" stands for a holder that it lacks.\n");
}

static void put_totals(const Page *page) {
  const HeapAnalysis *heap = page->analysis;
  buffer_printf(page->out, "%s in %s object%s of %s class%s, held by %s root%s\n",
                text_size(heap->bytes).text, text_count(heap->object_count).text,
                plural(heap->object_count, "s"), text_count(heap->classes.count).text,
                plural(heap->classes.count, "es"), text_count(heap->root_count).text,
                plural(heap->root_count, "s"));
  if (heap->cut) put_cut(page, "the dump", heap->cut);
  if (heap->are_sizes_guessed) {
    buffer_append_text(
        page->out, "Sizes are estimates: the dump does not say how its JVM laid objects out.\n");
  }
  if (heap->unreachable_count > 0) {
    buffer_printf(page->out, "Of that, %s in %s object%s is unreachable or only weakly held.\n",
                  text_size(heap->unreachable_bytes).text, text_count(heap->unreachable_count).text,
                  plural(heap->unreachable_count, "s"));
  }
  if (heap->dangling_count > 0) {
    buffer_printf(page->out, "The dump lacks the target of %s reference%s.\n",
                  text_count(heap->dangling_count).text, plural(heap->dangling_count, "s"));
  }
}

static void put_rest_of_table(const Page *page, size_t count) {
  if (count <= page->style->max_classes) return;
  buffer_printf(page->out, "  ... and %s more; see --top\n",
                text_count(count - page->style->max_classes).text);
}

static void put_classes(const Page *page, const HeapClass *classes, size_t count) {
  buffer_printf(page->out, "%12s %10s %10s %7s  Class\n", "Count", "Shallow", "Retained", "Share");
  for (size_t i = 0; i < MIN(count, page->style->max_classes); i++) {
    const HeapClass *class = &classes[i];
    buffer_printf(page->out, "%12s %10s %10s %6s%%  ", text_count(class->count).text,
                  text_size(class->shallow_bytes).text, text_size(class->retained_bytes).text,
                  share_of_heap(page, class->retained_bytes).text);
    put(page, class->name);
    end_line(page);
  }
  put_rest_of_table(page, count);
}

static void put_unlisted_sharers(const Page *page, const HeapHolders *holders, int indent) {
  if (holders->unlisted_sharer_count == 0) return;
  buffer_printf(page->out, "%*s... and %s more; see --top\n", indent, "",
                text_count(holders->unlisted_sharer_count).text);
}

static void put_pile_holders(const Page *page, const HeapHolders *pile) {
  put_label(page, "shared");
  buffer_append_text(page->out, "Removing one holder frees nothing that another holds too:\n");
  for (size_t i = 0; i < pile->holders.count + pile->sharers.count; i++) {
    const HeapHolder *holder = i < pile->holders.count
                                   ? &pile->holders.items[i]
                                   : &pile->sharers.items[i - pile->holders.count];
    size_t line_start = page->out->length;
    put_label(page, "");
    buffer_printf(page->out, "%s by ", text_count(holder->count).text);
    put_path(page, &holder->example, page->out->length - line_start);
  }
  put_unlisted_sharers(page, pile, VALUE_COLUMN);
}

static void put_suspect(const Page *page, const HeapSuspect *suspect, size_t number) {
  buffer_printf(page->out, "%3zu. %s (%s%%) is kept alive by ", number,
                text_size(suspect->bytes).text, share_of_heap(page, suspect->bytes).text);
  put(page, suspect->point.description);
  end_line(page);
  if (suspect->path.steps.count > 0) {
    put_label(page, "held by");
    put_path(page, &suspect->path, VALUE_COLUMN);
  }
  for (size_t i = 0; i < suspect->point_holders.sharers.count; i++) {
    put_label(page, "and by");
    put_path(page, &suspect->point_holders.sharers.items[i].example, VALUE_COLUMN);
  }
  put_unlisted_sharers(page, &suspect->point_holders, VALUE_COLUMN);
  for (size_t i = 0; i < suspect->piles.count; i++) {
    const HeapClass *pile = &suspect->piles.items[i];
    put_label(page, i == 0 ? "piled up" : "");
    buffer_printf(page->out, "%s x ", text_count(pile->count).text);
    put(page, pile->name);
    buffer_printf(page->out, ", retaining %s\n", text_size(pile->retained_bytes).text);
  }
  if (suspect->pile_holders.sharers.count > 0) {
    put_pile_holders(page, &suspect->pile_holders);
  } else if (suspect->example.text) {
    put_label(page, "such as");
    put_path(page, &suspect->example, VALUE_COLUMN);
  }
  put_origins(page, &suspect->origins);
}

static void put_suspects(const Page *page) {
  const HeapAnalysis *heap = page->analysis;
  put_heading(page, "Leak suspects", "");
  if (heap->suspects.count == 0) {
    buffer_append_text(page->out, heap->cut ? "  None in the part that was read.\n"
                                            : "  None: nothing has piled up.\n");
  }
  for (size_t i = 0; i < heap->suspects.count; i++) {
    if (i > 0) end_line(page);
    put_suspect(page, &heap->suspects.items[i], i + 1);
  }
  if (heap->suspects.count > 0 && heap->is_wren && !heap->has_origins) {
    buffer_append_text(page->out, "\nTo see where these were made, run with --heap-origins=on.\n");
  }
}

static void put_duplicates(const Page *page, size_t limit) {
  __auto_type duplicates = &page->analysis->duplicates;
  put_heading(page, "Duplicate strings", "");
  if (duplicates->spare_count == 0) {
    buffer_append_text(page->out, "  None: no two strings are equal.\n");
    return;
  }
  buffer_printf(page->out, "  Keeping one of each would save %s (%s%%), in %s string%s.\n",
                text_size(duplicates->wasted_bytes).text,
                share_of_heap(page, duplicates->wasted_bytes).text,
                text_count(duplicates->spare_count).text, plural(duplicates->spare_count, "s"));
  buffer_printf(page->out, "%12s %10s  Text\n", "Copies", "Wasted");
  for (size_t i = 0; i < MIN(duplicates->worst.count, limit); i++) {
    const HeapDuplicate *duplicate = &duplicates->worst.items[i];
    buffer_printf(page->out, "%12s %10s  ", text_count(duplicate->count).text,
                  text_size(duplicate->wasted_bytes).text);
    put(page, duplicate->text);
    buffer_printf(page->out, "\n%*s", ROW_TEXT_COLUMN, "");
    put_path(page, &duplicate->example, ROW_TEXT_COLUMN);
  }
}

static void put_overview(const Page *page) {
  put_heading(page, "Classes by retained size", "");
  put_classes(page, page->analysis->classes.items, page->analysis->classes.count);
  uint64_t waste = page->analysis->duplicates.wasted_bytes;
  if (waste >= MIN(MAX(page->analysis->bytes / 10, LEAST_WASTE), NOTABLE_WASTE)) {
    put_duplicates(page, OVERVIEW_DUPLICATES);
  }
  put_suspects(page);
}

static void put_instance(const Page *page, const HeapInstance *instance, size_t number) {
  buffer_printf(page->out, "\n%3zu. ", number);
  put(page, instance->object.description);
  buffer_printf(page->out, " at 0x%llx retains %s (shallow %s)\n",
                (unsigned long long)instance->object.id,
                text_size(instance->object.retained_bytes).text,
                text_size(instance->object.shallow_bytes).text);
  put_label(page, "held by");
  put_path(page, &instance->path, VALUE_COLUMN);
  for (size_t i = 0; i < instance->fields.count; i++) {
    put_label(page, i == 0 ? "fields" : "");
    put(page, instance->fields.items[i].name);
    put(page, " = ");
    put(page, instance->fields.items[i].value);
    end_line(page);
  }
}

static void put_instances(const Page *page) {
  __auto_type instances = &page->analysis->instances;
  put_heading(page, "Largest instances of ", instances->class_name);
  if (instances->classes.count == 0) {
    buffer_append_text(page->out, "  There are none.\n");
    return;
  }
  put_classes(page, instances->classes.items, instances->classes.count);
  for (size_t i = 0; i < instances->largest.count; i++) {
    put_instance(page, &instances->largest.items[i], i + 1);
  }
}

static void put_sharers(const Page *page, const HeapHolders *paths) {
  if (paths->sharers.count == 0) return;
  buffer_append_text(page->out, "  Removing one holder frees nothing that these hold too:\n");
  for (size_t i = 0; i < paths->sharers.count; i++) {
    buffer_printf(page->out, "%12s %10s  ", text_count(paths->sharers.items[i].count).text, "");
    put_path(page, &paths->sharers.items[i].example, ROW_TEXT_COLUMN);
  }
  put_unlisted_sharers(page, paths, 2);
}

static void put_grower(const Page *page, const HeapHolders *grower) {
  put_heading(page, "Who holds ", grower->class_name);
  buffer_printf(page->out, "%12s %10s  Held like this\n", "Count", "Growth");
  for (size_t i = 0; i < grower->holders.count; i++) {
    const HeapHolder *holder = &grower->holders.items[i];
    buffer_printf(page->out, "%12s %10s  ", with_sign(holder->count_change, text_count).text,
                  with_sign(holder->bytes_change, text_size).text);
    put_path(page, &holder->example, ROW_TEXT_COLUMN);
  }
  put_sharers(page, grower);
}

static void put_holders(const Page *page, const HeapHolders *paths) {
  put_heading(page, "Who holds ", paths->class_name);
  if (paths->count == 0) {
    buffer_append_text(page->out, "  It has no instances.\n");
    return;
  }
  buffer_printf(page->out, "%12s %10s  Held like this\n", "Count", "Shallow");
  uint64_t rest = paths->count - paths->unreachable_count;
  for (size_t i = 0; i < paths->holders.count; i++) {
    const HeapHolder *holder = &paths->holders.items[i];
    size_t line_start = page->out->length;
    buffer_printf(page->out, "%12s %10s  ", text_count(holder->count).text,
                  text_size(holder->shallow_bytes).text);
    put_path(page, &holder->example, page->out->length - line_start);
    rest -= holder->count;
  }
  if (rest > 0) buffer_printf(page->out, "%12s %10s  in other ways\n", text_count(rest).text, "");
  if (paths->unreachable_count > 0) {
    buffer_printf(page->out, "%12s %10s  unreachable\n", text_count(paths->unreachable_count).text,
                  "");
  }
  put_sharers(page, paths);
  put_origins(page, &paths->origins);
}

static void put_dominators(const Page *page) {
  __auto_type branches = &page->analysis->dominators.branches;
  put_heading(page, "Dominator tree", "");
  buffer_printf(page->out, "%12s %7s  Object\n", "Retained", "Share");
  for (size_t i = 0; i < branches->count; i++) {
    const HeapBranch *branch = &branches->items[i];
    uint64_t bytes = branch->object.retained_bytes;
    buffer_printf(page->out, "%12s %6s%%  %*s", text_size(bytes).text,
                  share_of_heap(page, bytes).text, 2 * (int)branch->depth, "");
    if (branch->rest_count > 0) {
      buffer_printf(page->out, "... and %s more", text_count(branch->rest_count).text);
    }
    put(page, branch->via);
    if (branch->via[0] != '\0') put(page, ": ");
    put(page, branch->object.description);
    end_line(page);
  }
}

static void put_diff(const Page *page) {
  __auto_type diff = &page->analysis->diff;
  put_heading(page, "Change since the earlier dump", "");
  if (diff->baseline_cut) put_cut(page, "the earlier dump", diff->baseline_cut);
  if (diff->classes.count == 0) {
    buffer_append_text(page->out, "  None: every class has the same count and size.\n");
    return;
  }
  buffer_printf(page->out, "%12s %10s %10s %12s  Class\n", "Count", "Shallow", "Retained",
                "Count now");
  buffer_printf(page->out, "%12s %10s %10s %12s  (all)\n",
                with_sign(diff->count_change, text_count).text,
                with_sign(diff->bytes_change, text_size).text, "",
                text_count(page->analysis->object_count).text);
  for (size_t i = 0; i < MIN(diff->classes.count, page->style->max_classes); i++) {
    const HeapChange *change = &diff->classes.items[i];
    buffer_printf(
        page->out, "%12s %10s %10s %12s  ", with_sign(change->count_change, text_count).text,
        with_sign(change->shallow_change, text_size).text,
        with_sign(change->retained_change, text_size).text, text_count(change->count).text);
    put(page, change->name);
    end_line(page);
  }
  put_rest_of_table(page, diff->classes.count);
  for (size_t i = 0; i < diff->growers.count; i++) put_grower(page, &diff->growers.items[i]);
  bool has_heading = false;
  for (size_t i = 0; i < MIN(diff->classes.count, page->style->max_classes); i++) {
    if (diff->classes.items[i].origins.count == 0) continue;
    if (!has_heading) put_heading(page, "Where the growth was made", "");
    has_heading = true;
    put_origins(page, &diff->classes.items[i].origins);
  }
}

void heap_report_text(Buffer *out, const HeapAnalysis *analysis, const HeapTextStyle *style) {
  const Page page = {out, analysis, style};
  put_totals(&page);
  size_t totals_end = out->length;
  if (analysis->diff.is_present) put_diff(&page);
  if (analysis->instances.class_name) put_instances(&page);
  if (analysis->paths.class_name) put_holders(&page, &analysis->paths);
  if (analysis->dominators.is_present) put_dominators(&page);
  if (style->lists_duplicates) put_duplicates(&page, SIZE_MAX);
  if (out->length == totals_end) put_overview(&page);
}
