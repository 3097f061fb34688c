// A shop takes a week of orders. It works, but it has one hot spot and one leak: `make demo` finds
// both.

import "debug" for GlobalRef, Trace
import "random" for Random
import "thread" for Channel, Thread

class Product {
  construct new(code, price) {
    _code = code
    _price = price
  }
  code { _code }
  price { _price }
}

class Catalog {
  construct new(size) {
    _products = (0...size).map {|code| Product.new(code, 5 + code % 40) }.toList
  }
  count { _products.count }

  // The hot spot: a Map would take one step.
  find(code) {
    for (product in _products) {
      if (product.code == code) return product
    }
  }
}

class Receipt {
  construct new(number, products) {
    _total = products.reduce(0) {|sum, product| sum + product.price }
    _text = "Order %(number)"
    for (product in products) _text = "%(_text)\nitem %(product.code): $%(product.price)"
  }
  total { _total }
  text { _text }
}

class Shop {
  construct new(catalog) {
    _catalog = catalog
    _receipts = {}
  }

  checkOut(codes) {
    var products = []
    for (code in codes) products.add(_catalog.find(code))
    var number = _receipts.count + 1
    var receipt = Receipt.new(number, products)
    _receipts[number] = receipt // The leak: kept for refunds, and never removed.
    return receipt
  }
}

// Mails each day's receipts. They come as global references, as native code would hold them.
var outbox = Channel.new(1)
var mailer = Thread.start("mailer") {
  var words = 0
  var batch
  while (batch = outbox.receive()) {
    Trace.span("Mail receipts") {
      for (reference in batch) {
        words = words + reference.value.text.replace("\n", " ").split(" ").count
        reference.delete()
      }
    }
  }
  System.print("Mailed %(words) words.")
}

var random = Random.new(2024)
var catalog = Trace.span("Load catalog") { Catalog.new(3000) }
var shop = Shop.new(catalog)
var takings = 0

for (day in ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"]) {
  Trace.span(day) {
    var batch = []
    for (customer in 1..15000) {
      var receipt = shop.checkOut((1..6).map {|i| random.int(catalog.count) })
      takings = takings + receipt.total
      batch.add(GlobalRef.new(receipt))
    }
    outbox.send(batch)
  }
}

outbox.close()
mailer.join()
System.print("Took $%(takings).")
