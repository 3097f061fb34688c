Fiber.yield()
