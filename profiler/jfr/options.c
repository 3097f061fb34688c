#include "profiler/jfr/options.h"

#include <ctype.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"

// Each `take` function moves the cursor past what it recognises.

static bool take_character(const char **cursor, char wanted) {
  if (**cursor != wanted) return false;
  ++*cursor;
  return true;
}

static bool take_number(const char **cursor, int digits, int least, int most, int *number) {
  for (*number = 0; digits > 0; digits--, ++*cursor) {
    if (!isdigit((unsigned char)**cursor)) return false;
    *number = *number * 10 + (**cursor - '0');
  }
  return *number >= least && *number <= most;
}

static bool take_date(const char **cursor, struct tm *time) {
  enum { FIRST_YEAR = 1970, LAST_YEAR = 2261 };  // What 63 bits of nanoseconds can reach.
  int year, month, day;
  if (!(take_number(cursor, 4, FIRST_YEAR, LAST_YEAR, &year) && take_character(cursor, '-') &&
        take_number(cursor, 2, 1, 12, &month) && take_character(cursor, '-') &&
        take_number(cursor, 2, 1, 31, &day))) {
    return false;
  }
  *time = (struct tm){.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};
  timegm(time);  // Moves a day such as 30 February into the next month.
  return time->tm_mday == day;
}

static bool take_time_of_day(const char **cursor, struct tm *time, int64_t *fraction_ns) {
  time->tm_sec = 0;
  *fraction_ns = 0;
  if (!(take_number(cursor, 2, 0, 23, &time->tm_hour) && take_character(cursor, ':') &&
        take_number(cursor, 2, 0, 59, &time->tm_min))) {
    return false;
  }
  if (!take_character(cursor, ':')) return true;
  if (!take_number(cursor, 2, 0, 59, &time->tm_sec)) return false;
  if (!take_character(cursor, '.')) return true;
  if (!isdigit((unsigned char)**cursor)) return false;
  for (int64_t place = NS_PER_SECOND / 10; isdigit((unsigned char)**cursor);
       place /= 10, ++*cursor) {
    *fraction_ns += place * (**cursor - '0');
  }
  return true;
}

static bool take_zone(const char **cursor, int *seconds_east) {
  *seconds_east = 0;
  if (take_character(cursor, 'Z')) return true;
  bool is_west = take_character(cursor, '-');
  int hours, minutes;
  if (!((is_west || take_character(cursor, '+')) && take_number(cursor, 2, 0, 18, &hours) &&
        take_character(cursor, ':') && take_number(cursor, 2, 0, 59, &minutes))) {
    return false;
  }
  *seconds_east = (hours * 60 + minutes) * (is_west ? -60 : 60);
  return true;
}

static bool parse_moment(const char *text, int64_t epoch_ns, Moment *moment) {
  if (take_character(&text, '-')) {
    moment->kind = MOMENT_BEFORE_NOW;
    return text_parse_duration(text, &moment->ns);
  }
  struct tm time;
  bool has_date = strchr(text, 'T');
  if (has_date) {
    if (!take_date(&text, &time) || !take_character(&text, 'T')) return false;
  } else if (!localtime_r(&(time_t){epoch_ns / NS_PER_SECOND}, &time)) {
    return false;
  }
  int64_t fraction_ns, seconds;
  if (!take_time_of_day(&text, &time, &fraction_ns)) return false;
  if (*text == '\0') {
    time.tm_isdst = -1;
    seconds = mktime(&time);
  } else {
    int seconds_east;
    if (!has_date || !take_zone(&text, &seconds_east) || *text != '\0') return false;
    seconds = timegm(&time) - seconds_east;
  }
  *moment = (Moment){MOMENT_SINCE_1970, seconds * NS_PER_SECOND + fraction_ns};
  return true;
}

typedef enum { VALUE_TEXT, VALUE_DURATION, VALUE_SIZE, VALUE_MOMENT, VALUE_SWITCH } ValueKind;

static const char *const EXPECTED[] = {
    [VALUE_TEXT] = "some text",
    [VALUE_DURATION] = "a time such as 30s, 10m or 2h",
    [VALUE_SIZE] = "a size such as 500K or 20M",
    [VALUE_MOMENT] = "a moment such as -5m, 09:00, 2030-03-17T09:00:00 or 2030-03-17T08:00:00Z",
    [VALUE_SWITCH] = "true or false",
};

#define AT(member) offsetof(RecorderOptions, member)

static const struct {
  const char *key;
  size_t offset;
  ValueKind kind;
  unsigned commands;
} OPTIONS[] = {
    {"name", AT(name), VALUE_TEXT, RECORDER_START | RECORDER_CHECK | RECORDER_DUMP | RECORDER_STOP},
    {"filename", AT(filename), VALUE_TEXT, RECORDER_START | RECORDER_DUMP | RECORDER_STOP},
    {"delay", AT(delay_ns), VALUE_DURATION, RECORDER_START},
    {"duration", AT(duration_ns), VALUE_DURATION, RECORDER_START},
    {"maxage", AT(max_age_ns), VALUE_DURATION, RECORDER_START | RECORDER_DUMP},
    {"maxsize", AT(max_bytes), VALUE_SIZE, RECORDER_START | RECORDER_DUMP},
    {"jdk.SystemProcess#enabled", AT(lists_processes), VALUE_SWITCH, RECORDER_START},
    {"begin", AT(begin), VALUE_MOMENT, RECORDER_DUMP},
    {"end", AT(end), VALUE_MOMENT, RECORDER_DUMP},
    {"dumponexit", AT(dumps_on_exit), VALUE_SWITCH, RECORDER_START},
    {"settings", AT(settings), VALUE_TEXT, RECORDER_START},
    {"path-to-gc-roots", AT(wants_paths_to_roots), VALUE_SWITCH, RECORDER_START | RECORDER_DUMP},
    {"disk", AT(ignored_switch), VALUE_SWITCH, RECORDER_START},
    {"flush-interval", AT(ignored_ns), VALUE_DURATION, RECORDER_START},
    {"verbose", AT(ignored_switch), VALUE_SWITCH, RECORDER_CHECK},
};

static bool parse_value(ValueKind kind, const char *text, int64_t epoch_ns, void *place) {
  switch (kind) {
    case VALUE_DURATION: return text_parse_duration(text, place);
    case VALUE_SIZE: return text_parse_size(text, place);
    case VALUE_MOMENT: return parse_moment(text, epoch_ns, place);
    case VALUE_SWITCH: return text_parse_switch(text, place);
    case VALUE_TEXT: *(const char **)place = text; break;
  }
  return text[0] != '\0';
}

bool recorder_options_set(RecorderOptions *options, RecorderCommand command, const char *key,
                          const char *value, int64_t epoch_ns, Error *error) {
  SCOPED_BUFFER(keys);
  for (size_t i = 0; i < COUNT_OF(OPTIONS); i++) {
    if (!(OPTIONS[i].commands & command)) continue;
    if (strcmp(OPTIONS[i].key, key) == 0) {
      return parse_value(OPTIONS[i].kind, value, epoch_ns, (char *)options + OPTIONS[i].offset) ||
             error_set(error, "%s must be %s, not '%s'", key, EXPECTED[OPTIONS[i].kind], value);
    }
    buffer_printf(&keys, "%s%s", keys.length > 0 ? ", " : "", OPTIONS[i].key);
  }
  return error_set(error, "unknown option '%s'; this command takes %s", key, buffer_text(&keys));
}

void recorder_options_append_notes(const RecorderOptions *options, Buffer *reply) {
  if (options->settings && strcmp(options->settings, "default") != 0) {
    buffer_append_text(reply, "\nsettings changes nothing: every recording has the same events.\n");
  }
  if (options->wants_paths_to_roots) {
    buffer_append_text(reply, "\npath-to-gc-roots changes nothing: GC.heap_dump has the paths.\n");
  }
}
