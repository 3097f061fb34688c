#include "base/utf8.h"

static int encoded_size(uint32_t code_point) {
  return code_point < 0x80 ? 1 : code_point < 0x800 ? 2 : code_point < 0x10000 ? 3 : 4;
}

int utf8_write(uint32_t code_point, char out[UTF8_MAX_BYTES]) {
  static const uint8_t LEAD_BITS[] = {0, 0x00, 0xc0, 0xe0, 0xf0};
  int size = encoded_size(code_point);
  for (int i = size - 1; i > 0; i--, code_point >>= 6) out[i] = (char)(0x80 | (code_point & 0x3f));
  out[0] = (char)(LEAD_BITS[size] | code_point);
  return size;
}

int32_t utf8_decode(const char *bytes, size_t available, int *size) {
  uint8_t lead = (uint8_t)bytes[0];
  *size = 1;
  if (lead < 0x80) return lead;
  if (lead < 0xc0 || lead >= 0xf8) return -1;

  int wanted = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  if ((size_t)wanted > available) return -1;
  int32_t code_point = lead & (0x7f >> wanted);
  for (int i = 1; i < wanted; i++) {
    if (!utf8_is_continuation(bytes[i])) return -1;
    code_point = code_point << 6 | (bytes[i] & 0x3f);
  }
  *size = wanted;
  return code_point;
}

int32_t utf8_decode_strict(const char *bytes, size_t available, int *size) {
  int32_t code_point = utf8_decode(bytes, available, size);
  bool is_surrogate = code_point >= 0xd800 && code_point <= 0xdfff;
  if (code_point < 0 || code_point > UTF8_MAX_CODE_POINT || is_surrogate ||
      encoded_size((uint32_t)code_point) != *size) {
    *size = 1;
    return -1;
  }
  return code_point;
}
