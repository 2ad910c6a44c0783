for (const panel of document.querySelectorAll(".ipd-slider")) {
  const { own, stops } = JSON.parse(panel.dataset.results);
  const slider = panel.querySelector("input");
  const reset = panel.querySelector("button");

  const show = (stop) => {
    panel.querySelector("output").textContent = stop.said;
    slider.setAttribute("aria-valuetext", stop.name);
    reset.disabled = stop === own;
    panel.querySelectorAll("tbody tr").forEach((row, index) => {
      const { text, at } = stop.results[index];
      const live = row.querySelector(".live");
      row.querySelector(".number").textContent = text;
      live.style.visibility = at ? "visible" : "hidden";
      if (!at) return;
      live.querySelector("circle").setAttribute("cx", `${at[0]}%`);
      live.querySelector("line").setAttribute("x1", `${at[1]}%`);
      live.querySelector("line").setAttribute("x2", `${at[2]}%`);
    });
  };

  slider.oninput = () => show(stops[Math.round((slider.value - slider.min) / slider.step)]);
  reset.onclick = () => {
    slider.value = slider.defaultValue;
    show(own);
  };
  show(own);
}
