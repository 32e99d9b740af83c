-- Draws frames of a zoom into the Mandelbrot set, with a coroutine that yields each row.

local SIZE = 48

local function trace_row(y, scale)
  local row, ci = {}, 0.131 + (y / SIZE - 0.5) * scale
  for x = 1, SIZE do
    local cr, zr, zi, steps = -0.743 + (x / SIZE - 0.5) * scale, 0.0, 0.0, 0
    while steps < 60 and zr * zr + zi * zi < 4 do
      zr, zi, steps = zr * zr - zi * zi + cr, 2 * zr * zi + ci, steps + 1
    end
    row[x] = steps
  end
  return row
end

local function rows(scale)
  for y = 1, SIZE do coroutine.yield(trace_row(y, scale)) end
end

local function draw_frame(scale)
  local image = {}
  for row in coroutine.wrap(rows), scale do image[#image + 1] = row end
  return image
end

local function blur(image)
  for _ = 1, 24 do
    for y = 2, SIZE - 1 do
      local above, row, below = image[y - 1], image[y], image[y + 1]
      for x = 2, SIZE - 1 do row[x] = (above[x] + below[x] + row[x - 1] + row[x + 1]) / 4 end
    end
  end
end

for frame = 1, 100 do
  host.span("filter", blur, host.span("draw", draw_frame, 0.9 ^ (frame % 20)))
  host.wait("vsync", 16)
end
print("render: 100 frames")
