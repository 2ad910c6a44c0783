// The page layout, and the functions that reporting/writers/pdf.py calls. It defines `plain` first.

#let ink = if plain { black } else { rgb("#1c2430") }
#let muted = if plain { luma(60) } else { rgb("#566070") }
#let accent = if plain { black } else { rgb("#1f4e79") }
#let tint = if plain { luma(243) } else { rgb("#eef3f8") }
#let rule = rgb("#cfd6df")
// Libertinus comes with Typst. The charts are laid out for Liberation Sans, which comes with this package.
#let sans = text.with(font: ("Liberation Sans", "DejaVu Sans", "Libertinus Serif"))

#let report(title, width, height, margin, body) = {
  set document(title: title)
  set page(
    width: width, height: height, margin: margin,
    footer: context sans(size: 7.5pt, fill: muted, grid(
      columns: (1fr, auto),
      gutter: 2em,
      if title.clusters().len() > 110 { title.clusters().slice(0, 108).join() + "…" } else { title },
      [Page #counter(page).display() of #counter(page).final().first()],
    )),
  )
  // Without ligatures and hyphens, text that is copied out is the text that went in.
  set text(font: "Libertinus Serif", size: 10.5pt, fill: ink, lang: "en", ligatures: false, hyphenate: false)
  set par(leading: 0.55em, spacing: 0.9em)
  set list(spacing: 0.6em)
  set enum(spacing: 0.6em)
  show link: set text(fill: accent)
  show heading: it => block(above: 1.4em, below: 0.8em, sticky: true, sans(size: 9.5pt, it.body))
  show heading.where(level: 3): it => block(above: 1.4em, below: 0.8em, sticky: true, sans(size: 10.5pt, it.body))
  show heading.where(level: 1): it => block(below: 0.65em, sticky: true, sans(size: 18pt, it.body))
  show heading.where(level: 2): it => block(
    width: 100%, above: 1.6em, below: 0.8em, sticky: true, inset: (bottom: 4pt), stroke: (bottom: 0.5pt + rule),
    sans(size: 12.5pt, fill: accent, it.body),
  )
  body
}

// Shrinks a document by up to a fifth, if that brings it on to one page.
#let one-page(body) = layout(space => {
  let laid(factor) = block(width: space.width / factor, body)
  let factor = (1, 0.95, 0.9, 0.85, 0.8).find(factor => measure(laid(factor)).height * factor <= space.height)
  if factor in (1, none) { body } else { place(top + left, scale(factor * 100%, origin: top + left, reflow: true, laid(factor))) }
})

#let roles = (
  body: body => block(width: 100%, body),
  byline: body => block(below: 1.2em, sans(size: 8.5pt, fill: muted, body)),
  finding: body => block(
    width: 100%, fill: tint, stroke: (left: 2.5pt + accent), inset: (x: 11pt, y: 9pt), breakable: false,
    text(size: 11.5pt, body),
  ),
  verdict: body => block(stroke: (left: 2.5pt + rule), inset: (left: 11pt, y: 4pt), body),
  small: body => block(text(size: 9pt, body)),
  note: body => block(above: 0.6em, below: 1.3em, sans(size: 7.5pt, fill: muted, body)),
  quote: body => block(stroke: (left: 2pt + rule), inset: (left: 10pt, y: 3pt), body),
  centred: body => block(width: 100%, align(center, body)),
)

#let joined(..parts) = parts.pos().map(part => [#part]).sum(default: [])

#let emphases = (
  bold: strong, italic: emph, underline: underline, strike: strike, highlight: highlight,
  super: super.with(typographic: false, size: 0.75em), sub: sub.with(typographic: false, size: 0.75em),
  code: text.with(font: "DejaVu Sans Mono", size: 0.82em),
)
#let emphasised(body, ..names) = names.pos().fold(body, (body, name) => emphases.at(name)(body))

#let key-numbers(..pairs) = {
  let parts = pairs.pos().map(((name, value)) => {
    block(below: 5pt, sans(size: 11.5pt, weight: "bold", fill: accent, value))
    block(sans(size: 7.5pt, fill: muted, name))
  })
  let spaced = parts.slice(0, -1).map(pad.with(right: 12pt)) + (parts.last(),)
  block(above: 1.2em, below: 1.3em, breakable: false, grid(columns: parts.len(), column-gutter: 1fr, ..spaced))
}

// Printed output keeps its lines whole, in smaller type if need be.
#let preformatted(source) = layout(space => {
  let lines(size) = text(size: size, raw(source, block: true))
  let fit = (space.width - 13pt) / calc.max(measure(lines(10pt)).width, 1pt)
  block(width: 100%, fill: rgb("#f6f7f9"), inset: 6pt, lines(10pt * calc.clamp(fit, 0.65, 1)))
})

#let caption(name, words) = block(
  above: 1.6em, below: 0.65em, sticky: true, sans(size: 8.5pt)[#text(fill: accent, strong(name)) #words],
)

// A picture whose size only Typst knows.
#let fitted(file, width) = layout(space => {
  let natural = measure(image(file, width: width))
  let shrink = calc.min(1, space.width / natural.width, (space.height - 60pt) / natural.height)
  image(file, width: natural.width * shrink)
})

// A figure that floats moves to where it fits, and the text after it fills the gap. One that stays put waits
// for any that floated, so that they appear in the order of their numbers.
#let pictures(first, name, note, floats, ..pages) = {
  if not floats { place.flush() }
  for (index, picture) in pages.pos().enumerate() {
    let last = index == pages.pos().len() - 1
    let body = {
      if index == 0 { first } else if name != none { caption(name + ",", "continued") }
      block(width: 100%, above: 0.6em, below: 0.6em, breakable: false, sticky: last and note != "", align(center, sans(picture)))
      if last and note != "" { (roles.note)(note) }
    }
    if not floats { body } else if not last {
      place(top, float: true, clearance: 0pt, block(width: 100%, height: 100%, body))
    } else {
      place(if index > 0 { top } else { bottom }, float: true, block(width: 100%, body))
    }
  }
}

#let marked(body, mark) = [#body#(emphases.super)(mark)]
// Beside a number, a mark hangs in the cell's padding, so that the digits stay in line.
#let hanging(body, mark) = [#body#box(width: 0pt, height: 0.5em, place(top + left, dx: 0.4pt, dy: -0.35em, text(size: 0.75em, mark)))]
#let footnote-line(mark, meaning) = [#marked("", mark) #meaning]

#let data-table(caption, widths: (), aligned: (), size: 8pt, padding: 4pt, short: false, preamble: (), notes: (), titles: 0, head: (), body: ()) = {
  caption
  block(breakable: not short, below: 1.3em, sans(size: size, {
    set par(leading: 0.45em)
    set table.cell(breakable: false)
    if preamble.len() > 0 {
      block(below: 0.8em, sticky: true, preamble.map(((name, detail)) => [#strong(name + ":") #detail]).join(linebreak()))
    }
    table(
      // Shares, and not lengths, so that a table also fills a page that has been shrunk.
      columns: widths.map(width => width / 1pt * 1fr),
      align: (x, y) => aligned.at(x) + if y < titles { bottom } else { top },
      inset: (x: padding, y: 3.6pt),
      stroke: (_, y) => (top: if y == titles { 0.5pt + ink } else if y > titles { 0.3pt + rule }),
      table.hline(stroke: 0.8pt + ink),
      ..if titles > 0 { (table.header(..head),) },
      ..body,
      table.hline(stroke: 0.8pt + ink),
    )
    for note in notes { block(above: 0.6em, below: 0.6em, text(size: 7.5pt, fill: muted, note)) }
  }))
}
