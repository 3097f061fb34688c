// Two heaps with as much alive: one packed, and one scattered among garbage.
import "debug" for Debug

var report = Fn.new {|what|
  System.gc()
  var last = Debug.lastCollection
  System.print("%(what): %((last["liveBytes"] / 1e6).round) MB live")
}

var all = (0...1e6).map {|n| [n] }.toList
report.call("all")
var kept = (0...1e5).map {|n| all[n * 10] }.toList
all = null
report.call("every tenth")
kept = null
report.call("none")
