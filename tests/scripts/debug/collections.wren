// The figures of a collection agree with one another.
// no gc stress
import "debug" for Debug

System.print(Debug.lastCollection) // expect: null
var before = Debug.heapStats
var kept = List.filled(100000, 1)
System.gc()
var after = Debug.heapStats
var last = Debug.lastCollection
System.print(after["collections"] - before["collections"]) // expect: 1
System.print(after["allocatedBytes"] - before["allocatedBytes"] >= 800000) // expect: true
System.print(last["cause"]) // expect: System.gc()
System.print(last["pauseMs"] == after["totalPauseMs"]) // expect: true
System.print(last["worldStoppedMs"] <= last["pauseMs"]) // expect: true
System.print(last["usedAfterBytes"] >= 800000) // expect: true
System.print(last["phases"].take(2).map {|phase| [phase["level"], phase["name"]] }.toList)
// expect: [[0, GC Pause], [1, Prepare]]
