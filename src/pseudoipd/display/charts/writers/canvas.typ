// Draws the shapes and texts of a canvas. They come as data, so no label can become code.
#let canvas = json("canvas.json")
#let px = canvas.points_per_pixel * 1pt
#let width = canvas.width * px
#set document(date: none)
#set page(width: width, height: canvas.height * px, margin: 0pt, fill: white)
#set text(font: ("Liberation Sans", "Arial", "Noto Sans", "DejaVu Sans"), top-edge: "baseline", bottom-edge: "baseline", overhang: false)

#let paints = canvas.paints.map(((stroke, fill, thickness, dashes, opacity)) => (
  fill: if fill != none { rgb(fill).transparentize((1 - opacity) * 100%) },
  stroke: if stroke != none {
    let dash = if dashes != () { dashes.map(length => length * px) }
    (paint: rgb(stroke), thickness: thickness * px, dash: dash, join: "round")
  },
))
#let styles = canvas.styles.map(((size, colour, bold)) => (
  size: size * px, fill: rgb(colour), weight: if bold { "bold" } else { "regular" },
))
#let anchors = (left: (left, 0), center: (center, 0.5), right: (right, 1))

#{
  for (vertices, paint, radius) in canvas.shapes {
    let (start, ..rest) = vertices.map(((x, y)) => (x * px, y * px))
    let paint = paints.at(paint)
    if radius > 0 {
      place(dx: start.at(0) - radius * px, dy: start.at(1) - radius * px, circle(radius: radius * px, ..paint))
    } else {
      let end = if paint.fill != none { (curve.close(mode: "straight"),) } else { () }
      place(curve(curve.move(start), ..rest.map(curve.line), ..end, ..paint))
    }
  }
  for (x, y, words, align, style) in canvas.texts {
    let (side, share) = anchors.at(align)
    place(top + side, dx: x * px - share * width, dy: y * px, text(words, ..styles.at(style)))
  }
}
