// Making elements, links and downloads. Text is never read as markup.

const SVG = "http://www.w3.org/2000/svg";

export function el(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function svg(tag, attributes, ...children) {
  const element = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

export function button(label, onclick) {
  return el("button", { type: "button", onclick }, label);
}

/** The address of a view, as in address("gene", "TP53"). */
export const address = (view, name) => `#${view}=${encodeURIComponent(name)}`;

export const link = (view, name, text = name) => el("a", { href: address(view, name) }, text);

/** The items with something between each two. */
export const between = (items, separator) => items.flatMap((item, n) => (n ? [separator, item] : [item]));

export function download(name, extension, href) {
  el("a", { href, download: `${name.replace(/[^\w-]+/g, "_").slice(0, 80)}.${extension}` }).click();
}

/** The buttons that save a figure. `drawing` gives it as SVG text, with its title. */
export function saveButtons(name, drawing) {
  const source = async () => URL.createObjectURL(new Blob([await drawing()], { type: "image/svg+xml" }));
  async function png() {
    const image = el("img", { src: await source() });
    await image.decode();
    const canvas = el("canvas", { width: 4 * image.width, height: 4 * image.height });
    canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
    download(name, "png", canvas.toDataURL());
  }
  return [button("SVG", async () => download(name, "svg", await source())), button("PNG", png)];
}
