// Methods that end in an underscore are private, and those not found here are in io_*.c. One that
// returns false has had to wait, and is to be tried again.

class FileSystem_ {
  // The disk's work is done by now, but scripts count on it to give other fibers a turn.
  static finish(result) {
    giveTurn()
    return result
  }

  static isKind(path, kind) { finish(modeOf(path) & 0xf000 == kind) }
}

class Stat {
  construct new_(fields) { _fields = fields }

  static path(path) { FileSystem_.finish(new_(FileSystem_.stat(path))) }

  // As in a mode's top four bits.
  static directoryKind_ { 0x4000 }
  static fileKind_ { 0x8000 }

  blockCount { _fields[0] }
  blockSize { _fields[1] }
  device { _fields[2] }
  group { _fields[3] }
  inode { _fields[4] }
  linkCount { _fields[5] }
  mode { _fields[6] }
  size { _fields[7] }
  specialDevice { _fields[8] }
  user { _fields[9] }

  isDirectory { mode & 0xf000 == Stat.directoryKind_ }
  isFile { mode & 0xf000 == Stat.fileKind_ }
}

class Directory {
  static create(path) { FileSystem_.finish(FileSystem_.createDirectory(path)) }
  static delete(path) { FileSystem_.finish(FileSystem_.deleteDirectory(path)) }
  static exists(path) { FileSystem_.isKind(path, Stat.directoryKind_) }
  static list(path) { FileSystem_.finish(FileSystem_.list(path)) }
}

class FileFlags {
  static readOnly { 0x01 }
  static writeOnly { 0x02 }
  static readWrite { 0x04 }
  static sync { 0x08 }
  static create { 0x10 }
  static truncate { 0x20 }
  static exclusive { 0x40 }

  static replace_ { writeOnly | create | truncate }
}

foreign class File {
  construct new_() {}

  static create(path) { openWithFlags(path, FileFlags.replace_) }
  static create(path, fn) { openWithFlags(path, FileFlags.replace_, fn) }
  static open(path) { openWithFlags(path, FileFlags.readOnly) }
  static open(path, fn) { openWithFlags(path, FileFlags.readOnly, fn) }

  static openWithFlags(path, flags) {
    var file = new_()
    var isRetry = false
    while (!file.open_(path, flags, isRetry)) isRetry = true
    return FileSystem_.finish(file)
  }

  static openWithFlags(path, flags, fn) {
    var file = openWithFlags(path, flags)
    // An error that ends the script is left alone, so that its trace shows where it was raised.
    var result = isInTry_ ? file.closeOnError_(fn) : fn.call(file)
    file.close()
    return result
  }

  closeOnError_(fn) {
    var fiber = Fiber.new { fn.call(this) }
    var result = fiber.try()
    while (!fiber.isDone) result = fiber.try(Fiber.yield(result))
    if (fiber.error != null) {
      close_()
      Fiber.abort(fiber.error)
    }
    return result
  }

  static delete(path) { FileSystem_.finish(FileSystem_.deleteFile(path)) }
  static exists(path) { FileSystem_.isKind(path, Stat.fileKind_) }
  static realPath(path) { FileSystem_.finish(FileSystem_.realPath(path)) }
  static size(path) { Stat.path(path).size }

  static read(path) { open(path) {|file| file.readAll_() } }

  // Reads to the end, since a pipe or a file in /proc does not know its size.
  readAll_() {
    var parts = [readBytes(Num.maxSafeInteger)]
    if (isSeekable_) return parts[0]
    while (parts[-1] != "") parts.add(readBytes(Num.maxSafeInteger))
    return parts.join()
  }

  isOpen { descriptor != -1 }
  size { stat.size }
  stat { FileSystem_.finish(Stat.new_(FileSystem_.statFile(this))) }

  close() {
    if (close_()) FileSystem_.giveTurn()
  }

  readBytes(count) { readBytes(count, 0) }

  readBytes(count, offset) {
    var bytes = false
    while (!bytes) bytes = read_(count, offset)
    return FileSystem_.finish(bytes)
  }

  writeBytes(bytes) { writeAll_(bytes, 0, true) }
  writeBytes(bytes, offset) { writeAll_(bytes, offset, false) }

  writeAll_(bytes, offset, atEnd) {
    var done = write_(bytes, 0, offset, atEnd) || 0
    while (done < bytes.bytes.count) done = write_(bytes, done, offset, atEnd) || done
    FileSystem_.giveTurn()
  }
}

class Stdin {
  static readByte() { read_(false) }
  static readLine() { read_(true) }

  static read_(wantsLine) {
    while (true) {
      var input = take_(wantsLine)
      if (input != false) return input
      fill_()
    }
  }
}

class Stdout {
  static print() { System.print() }
  static print(object) { System.print(object) }
  static write(object) { System.write(object) }
}

class Stderr {
  static print() { write_("", true) }

  static print(object) {
    write_(object.toString, true)
    return object
  }

  static write(object) {
    write_(object.toString, false)
    return object
  }

  // Nothing is ever held back.
  static flush() {}
}
