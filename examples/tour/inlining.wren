class Ball {
  construct new() {
    _height = 10.5
  }
  bounce(push) {
    var top = _height + push
    while (top > 1) top = top * 0.999
    _height = top * 10
  }
}

class Game {
  static play(ball) {
    for (frame in 1..3e4) {
      ball.bounce(0.5)
    }
  }
}

Game.play(Ball.new())
