// The page layout, and the functions that reporting/typesetting.py translates HTML into.

#let ink = rgb("#1c2430")
#let muted = rgb("#566070")
#let accent = rgb("#1f4e79")
#let tint = rgb("#eef3f8")
#let rule = rgb("#cfd6df")
// Libertinus comes with Typst. The charts are laid out for Liberation Sans, which comes with this package.
#let sans = text.with(font: ("Liberation Sans", "DejaVu Sans", "Libertinus Serif"))

#let report(title: "", paper: "a4", body) = {
  set document(title: title)
  set page(
    paper: if paper == "letter" { "us-letter" } else { paper },
    margin: (x: 17.5mm, top: 16mm, bottom: 19mm),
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
  show link: set text(fill: accent)
  show heading: it => block(above: 1.4em, below: 0.8em, sticky: true, sans(size: 10.5pt, it.body))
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

#let picture-block(body, sticky: false) = block(
  width: 100%, above: 0.6em, below: 0.6em, breakable: false, sticky: sticky, align(center, body),
)

#let by-class = (
  ipd-byline: body => block(below: 1.2em, sans(size: 8.5pt, fill: muted, body)),
  ipd-finding: body => block(
    width: 100%, fill: tint, stroke: (left: 2.5pt + accent), inset: (x: 11pt, y: 9pt), breakable: false,
    text(size: 11.5pt, body),
  ),
  ipd-verdict: body => block(stroke: (left: 2.5pt + rule), inset: (left: 11pt, y: 4pt), body),
  ipd-key-value: body => block(below: 5pt, sans(size: 11.5pt, weight: "bold", fill: accent, body)),
  ipd-key-label: body => block(sans(size: 7.5pt, fill: muted, body)),
  ipd-caption: body => block(above: 1.6em, below: 0.65em, sticky: true, {
    show strong: set text(fill: accent)
    sans(size: 8.5pt, body)
  }),
  ipd-note: body => block(above: 0.6em, below: 1.3em, sans(size: 7.5pt, fill: muted, body)),
  // A short table stays on one page, with its notes.
  ipd-scroll: body => layout(space => block(
    breakable: measure(body, width: space.width).height > 260pt, body,
  )) + v(0.5em),
  ipd-long: body => block(body) + v(0.5em),
  ipd-small: body => block(text(size: 9pt, body)),
  ipd-references: body => block(text(size: 9pt, body)),
  // An origin's mark hangs in the cell's padding, so that the digits stay in line.
  ipd-mark: body => box(width: 0pt, height: 0.5em, place(top + left, dx: 0.4pt, dy: -0.35em, text(size: 0.75em, body))),
  // A tall figure moves to where it fits, and the text after it fills the gap.
  ipd-float-page: body => place(top, float: true, clearance: 0pt, block(width: 100%, height: 100%, body)),
  ipd-float-top: body => place(top, float: true, block(width: 100%, body)),
  ipd-float-bottom: body => place(bottom, float: true, block(width: 100%, body)),
  ipd-flush: _ => place.flush(),
  picture: picture-block,
  noted-picture: picture-block.with(sticky: true),
)

#let by-tag = (
  p: body => parbreak() + body + parbreak(),
  div: body => parbreak() + body + parbreak(),
  blockquote: body => block(stroke: (left: 2pt + rule), inset: (left: 10pt, y: 3pt), body),
  dt: body => block(below: 0.5em, sticky: true, strong(body)),
  dd: body => pad(left: 1.5em, body),
  br: _ => linebreak(),
  hr: _ => line(length: 100%, stroke: 0.5pt + rule),
  code: text.with(font: "DejaVu Sans Mono", size: 0.82em),
  b: strong, strong: strong, th: strong, i: emph, em: emph, del: strike, s: strike, u: underline, mark: highlight,
  sup: super.with(typographic: false, size: 0.75em), sub: sub.with(typographic: false, size: 0.75em),
  ..range(1, 7).map(level => ("h" + str(level), heading.with(level: level))).to-dict(),
)

#let styled(classes, body) = {
  let name = classes.find(name => name in by-class)
  if name != none { by-class.at(name)(body) }
}

#let element(tag, classes, ..children) = {
  let parts = children.pos().map(child => [#child])
  if "ipd-key" in classes {
    let spaced = parts.slice(0, -1).map(pad.with(right: 12pt)) + (parts.last(),)
    return block(above: 1.2em, below: 1.3em, grid(columns: parts.len(), column-gutter: 1fr, ..spaced))
  }
  let body = parts.sum(default: [])
  let special = styled(classes, body)
  if special != none { special } else { by-tag.at(tag, default: body => body)(body) }
}

#let items(classes, first, ..entries) = {
  let body = if first == none { list(..entries) } else { enum(start: first, ..entries) }
  element("div", classes, body)
}

// Printed output keeps its lines whole, in smaller type if need be.
#let preformatted(source) = layout(space => {
  let lines(size) = text(size: size, raw(source, block: true))
  let fit = (space.width - 13pt) / calc.max(measure(lines(10pt)).width, 1pt)
  block(width: 100%, fill: rgb("#f6f7f9"), inset: 6pt, lines(10pt * calc.clamp(fit, 0.65, 1)))
})

#let picture(file, width) = layout(space => {
  let natural = measure(image(file, width: width))
  let shrink = calc.min(1, space.width / natural.width, (space.height - 60pt) / natural.height)
  sans(image(file, width: natural.width * shrink))
})

#let formula(file, classes, height, drop) = {
  let drawn = image(file, height: height)
  if "display" in classes { block(width: 100%, align(center, drawn)) } else { box(baseline: drop, drawn) }
}

// Room to spare goes to the last column of words, or else is shared.
#let spread(titles) = {
  let words = range(titles.len()).filter(index => titles.at(index).align == left)
  range(titles.len()).map(index => {
    let grows = if words == () { index > 0 } else { index == words.last() }
    if grows { 1fr } else { auto }
  })
}

#let data-table(classes, columns, caption, head, body) = {
  let cells(rows, ..style) = rows.map(row => row.cells.map(cell => {
    let chosen = "chosen" in row.classes
    table.cell(
      colspan: cell.span.at(0), rowspan: cell.span.at(1), fill: if chosen { tint },
      align: cell.align + style.at("valign", default: top), breakable: false,
      if chosen { strong(cell.body) } else { cell.body },
    )
  })).flatten()
  let drawn(size, widths, padding) = sans(size: size, table(
    columns: widths,
    inset: (x: padding, y: 3.6pt),
    stroke: (_, y) => (top: if y == head.len() { 0.5pt + ink } else if y > head.len() { 0.3pt + rule }),
    table.hline(stroke: 0.8pt + ink),
    ..if head.len() > 0 { (table.header(..cells(head, valign: bottom)),) },
    ..cells(body),
    table.hline(stroke: 0.8pt + ink),
  ))
  if caption.len() > 0 { element("p", ("ipd-caption",), ..caption) }
  layout(space => {
    set par(leading: 0.45em)
    let spare = space.width - measure(drawn(8pt, columns, 4pt)).width
    let ours = "ipd-table" in classes
    // A table with room to spare is spread over the page; one with many columns gets smaller type before it wraps.
    let laid = if spare > 0pt {
      let padding = 4pt + calc.min(spare / (2.2 * columns), 5pt)
      drawn(8pt, if ours { spread(head.last().cells) } else { columns }, padding)
    } else if columns > 7 and not ours {
      let fit = (space.width - 5pt * columns) / (space.width - spare - 8pt * columns)
      drawn(8pt * calc.clamp(0.99 * fit, 0.5, 1), columns, 2.5pt)
    } else {
      drawn(if columns > 7 { 7.5pt } else { 8pt }, columns, 4.5pt)
    }
    laid
  })
}
