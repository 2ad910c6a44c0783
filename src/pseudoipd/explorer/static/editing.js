// What the form and the grid share. It is put in front of each, since a widget's module cannot import a file.

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// Keeps a view of one trait drawn, and returns the function that sends the user's changes.
// It waits until all of them are answered, or one made meanwhile would be wiped.
function follow(model, el, trait, draw) {
  let unanswered = 0;
  const setBusy = (busy) => {
    el.ariaBusy = busy;
    el.closest(".ipd-explorer")?.classList.toggle("ipd-editing", busy);
  };
  const redraw = () => {
    if (unanswered) return;
    setBusy(false);
    draw(model.get(trait));
  };
  model.on(`change:${trait}`, redraw);
  model.on("msg:custom", () => {
    unanswered = Math.max(unanswered - 1, 0);
    redraw();
  });
  redraw();
  return (message) => {
    unanswered += 1;
    setBusy(true);
    model.send(message);
  };
}

