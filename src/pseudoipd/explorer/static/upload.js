// A file button and drop zone. See bridge.py.

const PIECE = 1 << 20;

function render({ model, el }) {
  el.classList.add("ipd-upload");
  el.innerHTML = `
    <button type="button" class="jupyter-button mod-primary">Upload a sheet</button>
    <input type="file" hidden>
    <span role="status"></span>`;
  const [button, input, status] = el.children;
  const rest = () => (status.textContent = "or drop it here: CSV, Excel, ODS, text or a saved analysis");

  async function send(file) {
    if (!file) return;
    if (file.size > model.get("limit")) {
      status.textContent = `${file.name} is over the limit of ${Math.round(model.get("limit") / 1e6)} MB.`;
      return;
    }
    status.textContent = `Reading ${file.name}…`;
    let content;
    try {
      content = await file.arrayBuffer();
    } catch {
      status.textContent = `${file.name} could not be opened.`;
      return;
    }
    for (let start = 0; start === 0 || start < file.size; start += PIECE) {
      const message = { name: file.name, first: start === 0, last: start + PIECE >= file.size };
      model.send(message, undefined, file.size ? [content.slice(start, start + PIECE)] : []);
    }
  }

  button.onclick = () => input.click();
  input.onchange = async () => {
    await send(input.files[0]);
    input.value = ""; // so that the same file, corrected, can be chosen again
  };
  el.ondragover = (event) => event.preventDefault();
  el.ondrop = (event) => {
    event.preventDefault();
    send(event.dataTransfer.files[0]);
  };
  model.on("msg:custom", rest);
  rest();
}

export default { render };
