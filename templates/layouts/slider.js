for (const panel of document.querySelectorAll(".ipd-slider")) {
  const { own, stops } = JSON.parse(panel.dataset.results);
  const slider = panel.querySelector("input");
  const reset = panel.querySelector("button");
  let current;

  // The thumb is always at the correlation whose results are shown.
  const show = (index) => {
    current = Math.min(Math.max(index, 0), stops.length - 1);
    const stop = stops[current];
    slider.value = stop.r;
    slider.setAttribute("aria-valuetext", stop.name);
    panel.querySelector("output").textContent = stop.said;
    reset.disabled = current === own;
    panel.querySelectorAll("tbody tr").forEach((row, place) => {
      const { text, at } = stop.results[place];
      const live = row.querySelector(".live");
      row.querySelector(".number").textContent = text;
      live.style.visibility = at ? "visible" : "hidden";
      if (!at) return;
      live.querySelector("circle").setAttribute("cx", `${at[0]}%`);
      live.querySelector("line").setAttribute("x1", `${at[1]}%`);
      live.querySelector("line").setAttribute("x2", `${at[2]}%`);
    });
  };

  slider.oninput = () => {
    const distances = stops.map((stop) => Math.abs(stop.r - slider.value));
    show(distances.indexOf(Math.min(...distances)));
  };
  slider.onkeydown = (event) => {
    const step = { ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    show(current + step);
  };
  reset.onclick = () => show(own);
  show(own);
}
