// The other methods are in os.c.
class Platform {
  static name { "Linux" }
  static isPosix { true }
  static isWindows { false }
}

class Process {
  static exit() { exit(0) }

  // Of the language, which is what scripts compare it with.
  static version { "0.4.0" }
}
