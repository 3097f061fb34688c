// Calls into C libraries. Each class has more methods in C; ../ffi_module.c says where.

class Library {
  static process { open(null) }

  construct open(name) {
    _handle = Library.open_(name)
    _name = name
  }

  name { _name }
  has(name) { Library.find_(_handle, name) != null }

  symbol(name) {
    var pointer = Library.find_(_handle, name)
    if (pointer == null) Fiber.abort("Could not find symbol '%(name)' in %(_name || "the process").")
    return pointer
  }

  function(name, signature) { CFunction.new_(name, signature, symbol(name)) }
  toString { "Library(%(_name || "process"))" }
}

foreign class CFunction {
  construct new_(name, signature, pointer) {}

  // A Num does not say whether C wants an int or a double, so variadic arguments need their types.
  with(types) {
    if (!signature.contains("...")) Fiber.abort("'%(name)' is not variadic.")
    return CFunction.new_(name, "%(signature.trimEnd()[0...-1]), %(types))", pointer)
  }

  toString { "%(name): %(signature)" }
}

foreign class Callback {
  construct new(signature, fn) {}
}

// Its text is a type, so it can be interpolated into a signature or another struct.
class Struct {
  construct new(fields) {
    _type = "{%(fields)}"
    _layout = Struct.layout_(_type)
  }

  static sizeOf(type) { layout_(typeText_(type))[0] }
  static typeText_(type) { type is Struct ? type.toString : type }

  size { _layout[0] }
  alignment { _layout[1] }
  offsetOf(field) { Struct.offsetOf_(_type, field) }

  create() { Buffer.new(size) }

  create(value) {
    var buffer = create()
    buffer.write(_type, value)
    return buffer
  }

  get(memory, field) { Struct.memory_(memory).readField_(_type, field) }
  set(memory, field, value) { Struct.memory_(memory).writeField_(_type, field, value) }

  static memory_(memory) {
    return memory is Memory ? memory : Fiber.abort("Memory must be a Buffer or a Pointer.")
  }

  toString { _type }
}

// What buffers and pointers have in common.
class Memory {
  read(type) { read(type, 0) }
  read(type, offset) { read_(Struct.typeText_(type), offset) }
  write(type, value) { write(type, 0, value) }
  write(type, offset, value) { write_(Struct.typeText_(type), offset, value) }
  readString() { readString(0) }

  [offset] { read_("uint8", offset) }
  [offset]=(byte) { write_("uint8", offset, byte) }
}

foreign class BufferBytes {}

class Buffer is Memory {
  // This only declares the fields, which memory.c uses.
  fieldCount_ { [_bytes, _kept].count }

  static from(bytes) {
    if (!(bytes is String)) Fiber.abort("Bytes must be a string.")
    var buffer = new(bytes.bytes.count)
    buffer.writeBytes(0, bytes)
    return buffer
  }

  static of(type, values) {
    if (!(values is Sequence)) Fiber.abort("Values must be a sequence.")
    var list = values.toList
    var step = Struct.sizeOf(type)
    var buffer = new(step * list.count)
    for (i in 0...list.count) buffer.write(type, i * step, list[i])
    return buffer
  }

  toList(type) {
    var step = Struct.sizeOf(type)
    return (0...(size / step).floor).map {|i| read(type, i * step) }.toList
  }

  toString { "Buffer(%(size))" }
}

class Pointer is Memory {
  // This only declares the fields, which memory.c uses.
  fieldCount_ { [_high, _low, _buffer].count }

  function(signature) { CFunction.new_(toString, signature, this) }

  ==(other) { sameAddress_(other) }
  !=(other) { !sameAddress_(other) }
}

Struct.findClasses_()
