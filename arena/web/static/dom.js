// Elements are built, never parsed from text, so that a name can only ever be text.

/** An HTML element. Attributes and children that are false, null or undefined are left out. */
export function html(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/** The same, for SVG. */
export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Put text on the clipboard, and say on the button whether that worked. */
export async function copy(text, button) {
  button.dataset.label ??= button.textContent;
  button.textContent = (await toClipboard(text)) ? "Copied" : "Could not copy";
  button.focus();
  setTimeout(() => (button.textContent = button.dataset.label), 2000);
}

async function toClipboard(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // Over plain HTTP, as on a classroom's network, only the old way exists.
    const field = html("textarea", { class: "unseen" }, text);
    document.body.append(field);
    field.select();
    const copied = document.execCommand("copy");
    field.remove();
    return copied;
  }
}

function fill(element, attributes, children) {
  const given = (value) => value !== false && value != null;
  for (const [name, value] of Object.entries(attributes)) {
    if (given(value)) element.setAttribute(name, value);
  }
  element.append(...children.flat().filter(given));
  return element;
}
