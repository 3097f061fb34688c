class Timer {
  static sleep(milliseconds) {
    sleep_(milliseconds)
  }
}
