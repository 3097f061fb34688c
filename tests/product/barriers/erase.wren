// Erases a reference in each way that there is. Each time the object has been there since before
// the snapshot, and no register holds it, so only the barrier can tell the marker.

import "debug" for Debug, GlobalRef
import "meta" for Meta
import "scheduler" for Scheduler
import "thread" for Monitor
import "timer" for Timer

class Native {
  foreign static clearFirst(list)
}

class Box {
  construct new() { _value = [] }
  value=(value) { _value = value }
  empty() { _value = null }
  emptier { Fn.new { _value = null } }
}

// Under --gc-stress, each cycle begins as the last one ends.
var NextCycle = Fn.new {
  var count = Debug.heapStats["collections"]
  while (Debug.heapStats["collections"] == count) {}
}
var Erase = Fn.new {|holder, erase|
  NextCycle.call()
  erase.call(holder)
}

var Variable = []
Erase.call(null) { Variable = null }
// Compiled code takes this for a constant, so the store is of another kind.
var Settled = []
Fn.new { (1..5000).each { Settled.count } }.call()
Erase.call("Settled = null") {|code| Meta.eval(code) }
Erase.call(Box.new()) {|box| box.empty() }
Erase.call(Box.new()) {|box| box.value = null }
Erase.call(Box.new().emptier) {|emptier| emptier.call() }
{
  var own = []
  var captured = []
  Erase.call(null) { captured = own.count }
  own = null
}

Erase.call([[]]) {|list| list[0] = null }
Erase.call([[]]) {|list| list[-1] = null }
Erase.call([[]]) {|list| Native.clearFirst(list) }
Erase.call([[], []]) {|list| list.swap(0, 1) }
Erase.call([[]]) {|list| list.add(0) }
Erase.call([[], 0]) {|list| list.insert(0, 0) }
Erase.call([[]]) {|list| list.removeAt(0) }
Erase.call([[]]) {|list| list.clear() }
Erase.call([[]] * 1000) {|list| list.removeAt(0) }
Erase.call([0] * 9000) {|list| (1..8900).each { list.removeAt(-1) } }

Erase.call({0: []}) {|map| map[0] = null }
Erase.call({(1..2): []}) {|map| map.remove(1..2) }
Erase.call({0: 0}) {|map| (1..8).each {|n| map[n] = n } }
Erase.call({0: 0}) {|map| map.clear() }
var Large = {}
for (n in 1..200) Large[n] = n
Erase.call(Large) {|map| (1..200).each {|n| map.remove(n) } }

Erase.call(GlobalRef.new([])) {|reference| reference.value && reference.delete() }

var Parked = Fiber.new {|held|
  Fiber.yield()
  held.count
}
Parked.call([])
Erase.call(Parked) {|fiber| fiber.call() }

var Importer = Fiber.new {
  import "./slow_module"
}
Importer.call()
Erase.call(null) { Importer.call() }

var Lock = Monitor.new()
Lock.synchronize { Erase.call(Lock) {|lock| lock.synchronize { NextCycle.call() } } }

for (n in 1..2) Scheduler.add {}
Erase.call(0) {|time| Timer.sleep(time) }

NextCycle.call()
System.print("all erased")
