// Moves an object from a place that the marker has not reached to one that it has passed.
import "debug" for Debug

class Box {
  construct new(item) { _item = item }
  take() {
    var item = _item
    _item = null
    return item
  }
}

var box = Box.new(["treasure"])
var cycles = Debug.heapStats["collections"]
while (Debug.heapStats["collections"] == cycles) {}
System.print(box.take())
