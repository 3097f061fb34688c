// Brings a dump's bytes into memory: maps a file, reads a pipe, inflates gzip.

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

#include "hprof/reader/reader.h"

enum { INFLATE_STEP = 256 * 1024, GZIP_WINDOW_BITS = 16 + MAX_WBITS };

void hprof_unload(HprofDump *dump) {
  if (dump->is_mapped) munmap((void *)dump->bytes, dump->length);
  dump->is_mapped = false;
  buffer_free(&dump->storage);
}

static void adopt(HprofDump *dump, Buffer storage) {
  hprof_unload(dump);
  dump->storage = storage;
  dump->bytes = (const uint8_t *)storage.bytes;
  dump->length = storage.length;
}

static bool map_file(HprofDump *dump, int fd, size_t length) {
  void *bytes = mmap(NULL, length, PROT_READ, MAP_PRIVATE, fd, 0);
  if (bytes == MAP_FAILED) return false;
  dump->bytes = bytes;
  dump->length = length;
  dump->is_mapped = true;
  return true;
}

static bool load_descriptor(HprofReader *reader, int fd, const char *path) {
  struct stat file;
  if (fstat(fd, &file) == 0) {
    if (S_ISREG(file.st_mode) && map_file(reader->dump, fd, (size_t)file.st_size)) return true;
    if (S_ISDIR(file.st_mode) || S_ISCHR(file.st_mode)) {
      reader->status = STATUS_NO_INPUT;
      return error_set(reader->error, "cannot read %s: it is not a file or a pipe", path);
    }
  }
  Buffer storage = {0};
  bool was_read = buffer_read_descriptor(&storage, fd, path, reader->error);
  if (!was_read) reader->status = storage.failed ? STATUS_RUNTIME_ERROR : STATUS_IO_ERROR;
  adopt(reader->dump, storage);
  return was_read;
}

bool hprof_load_file(HprofReader *reader, const char *path) {
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0) {
    reader->status = STATUS_NO_INPUT;
    return error_set_errno(reader->error, errno, "cannot read %s", path);
  }
  bool was_loaded = load_descriptor(reader, fd, path);
  close(fd);
  return was_loaded;
}

static bool might_be_dump(const Buffer *start) {
  return memcmp(start->bytes, HPROF_MAGIC, MIN(start->length, strlen("JAVA PROFILE"))) == 0;
}

// HotSpot compresses block by block, so a file may be many gzip streams, one after another.
static bool inflate_streams(HprofReader *reader, z_stream *stream, Buffer *out) {
  const HprofDump *dump = reader->dump;
  for (size_t used = 0;;) {
    graph_progress(reader->progress, "inflating", used / 65536 * 65536, dump->length);
    stream->next_in = dump->bytes + used;
    stream->avail_in = (uInt)MIN(dump->length - used, INFLATE_STEP);
    stream->next_out = (Bytef *)buffer_extend(out, INFLATE_STEP);
    stream->avail_out = INFLATE_STEP;
    if (!stream->next_out) return hprof_out_of_memory(reader);
    int result = inflate(stream, Z_NO_FLUSH);
    buffer_truncate(out, out->length - stream->avail_out);
    used = (size_t)(stream->next_in - dump->bytes);

    if (!might_be_dump(out)) return true;  // The scan will refuse it, so spare the memory.
    if (result == Z_STREAM_END) {
      if (used == dump->length) return true;
      result = inflateReset(stream);
    }
    if (result == Z_MEM_ERROR) return hprof_out_of_memory(reader);
    if (result == Z_BUF_ERROR) return hprof_reject(reader, used, "the gzip data is cut short");
    if (result != Z_OK) {
      return hprof_reject(reader, used, "the gzip data is damaged (%s)",
                          stream->msg ? stream->msg : zError(result));
    }
  }
}

bool hprof_inflate(HprofReader *reader) {
  HprofDump *dump = reader->dump;
  if (dump->length < 2 || dump->bytes[0] != 0x1f || dump->bytes[1] != 0x8b) return true;
  z_stream stream = {0};
  if (inflateInit2(&stream, GZIP_WINDOW_BITS) != Z_OK) return hprof_out_of_memory(reader);
  Buffer plain = {0};
  reader->was_inflated = inflate_streams(reader, &stream, &plain) || hprof_accept_cut(reader);
  inflateEnd(&stream);
  adopt(dump, plain);
  return reader->was_inflated;
}
