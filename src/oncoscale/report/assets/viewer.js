// A protein's cartoon, with its mutated residues as spheres. It turns, pans and zooms by mouse, touch or keys.

import { button, download, el } from "dom";

const [HELIX, STRAND] = [1, 2]; // as in structure/cartoon.py
const BOND = 4.5; // C-alpha atoms farther apart than this, in angstroms, have a gap between them
const HALF_WIDTHS = [0, 1.05, 0.9]; // of each shape's ribbon, in angstroms
const ARROW = 1.7;
const LARGEST_SPHERE = 2.8;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOMS = { "+": 1.2, "=": 1.2, "-": 1 / 1.2 };
const TYPEFACE = "Helvetica, Arial, 'Liberation Sans', sans-serif";
const [LETTERING, SOFT_LETTERING] = ["#1f2933", "#52606d"];
/** The saved picture is laid out at this width, and has so many dots to a pixel: 300 to an inch at 240 mm. */
const [SAVED_WIDTH, SAVED_DENSITY] = [720, 4];

const plus = (a, b, times = 1) => a.map((value, axis) => value + times * b[axis]);
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
const scaled = (a, times) => a.map((value) => value * times);
const unit = (a) => scaled(a, 1 / (Math.hypot(...a) || 1));

/** The Catmull-Rom curve through four points, at `t` of the way from the second to the third. */
function spline([a, b, c, d], t) {
  return b.map((_, k) => {
    const [square, cube] = [2 * a[k] - 5 * b[k] + 4 * c[k] - d[k], 3 * (b[k] - c[k]) + d[k] - a[k]];
    return b[k] + (t / 2) * (c[k] - a[k] + t * (square + t * cube));
  });
}

/** The chain as short pieces of ribbon, and the place of each residue on it. A coil's ribbon has no width. */
function cartoon(atoms) {
  const raw = atoms.map(({ x, y, z }) => [x, y, z]);
  const bonded = (n) => n >= 0 && n + 1 < raw.length && Math.hypot(...plus(raw[n + 1], raw[n], -1)) < BOND;
  const [before, after] = [(n) => (bonded(n - 1) ? n - 1 : n), (n) => (bonded(n) ? n + 1 : n)];
  // A strand is pleated, and is drawn through the middle of its pleats.
  const centres = raw.map((own, n) =>
    atoms[n].shape === STRAND ? plus(scaled(own, 0.5), plus(raw[before(n)], raw[after(n)]), 0.25) : own,
  );
  // The ribbon lies across the plane in which the chain bends. That flips at each pleat, which is undone.
  const sides = [];
  for (const [n, own] of raw.entries()) {
    const side = unit(cross(plus(own, raw[before(n)], -1), plus(raw[after(n)], own, -1)));
    sides.push(n && dot(side, sides[n - 1]) < 0 ? scaled(side, -1) : side);
  }
  const steps = atoms.length > 1500 ? 3 : atoms.length > 500 ? 5 : 8;
  const pieces = [];
  for (const n of [...atoms.keys()].filter(bonded)) {
    const around = [before(n), n, n + 1, after(n + 1)];
    const [shape, next] = [atoms[n].shape, atoms[n + 1].shape];
    const tip = shape === STRAND && next === STRAND && atoms[n + 2]?.shape !== STRAND;
    const flat = shape === STRAND && next !== STRAND;
    const [first, last] = tip ? [ARROW, 0] : [flat ? 0 : HALF_WIDTHS[shape], next === HELIX || next === shape ? HALF_WIDTHS[next] : 0];
    const section = (t) => ({
      centre: spline(around.map((k) => centres[k]), t),
      side: scaled(unit(spline(around.map((k) => sides[k]), t)), first + t * (last - first)),
    });
    for (let step = 0; step < steps; step++) {
      const ends = [section(step / steps), section((step + 1) / steps)];
      const along = plus(ends[1].centre, ends[0].centre, -1);
      pieces.push({
        corners: [1, -1].flatMap((sign) => ends.map(({ centre, side }) => plus(centre, side, sign))),
        normal: first + last ? unit(cross(along, plus(ends[0].side, ends[1].side))) : null,
        faint: atoms[n].faint && atoms[n + 1].faint,
      });
    }
  }
  return { pieces, centres };
}

/** What is drawn of a model. `paint` draws it from a `view`: {turn (three axes), zoom, pan (in angstroms)}. */
function scene(model) {
  const { pieces, centres } = cartoon(model.atoms);
  // The first view holds the confident part and the clusters; floppy tails may run off the edge.
  const held = [...model.atoms.filter((atom) => !atom.faint), ...model.sites.filter((site) => site.clustered).map((site) => model.atoms[site.atom])];
  const bounds = [..."xyz"].map((axis) => {
    const values = (held.length ? held : model.atoms).map((atom) => atom[axis]);
    return [Math.min(...values), Math.max(...values)];
  });
  const middle = bounds.map(([low, high]) => (low + high) / 2);
  const reach = bounds.map(([low, high]) => Math.max(10, (high - low) / 2 + LARGEST_SPHERE));
  const most = Math.max(20, ...model.sites.map((site) => site.count));
  const scaleOf = (view, width, height) => view.zoom * 0.46 * Math.min(width / reach[0], height / reach[1]);

  /** Returns the spheres as they lie on the canvas. */
  function paint(pen, view, width, height) {
    const scale = scaleOf(view, width, height);
    const project = (point) => {
      const own = [point[0] - middle[0], point[1] - middle[1], point[2] - middle[2]];
      const [x, y, z] = view.turn.map((axis) => dot(axis, own));
      return [width / 2 + (x + view.pan[0]) * scale, height / 2 - (y + view.pan[1]) * scale, z];
    };
    const depth = Math.hypot(...view.turn[2].map((share, axis) => share * reach[axis]));
    const fog = (z) => Math.max(0, Math.min(1, 0.5 - z / depth / 2));
    const light = plus(plus(scaled(view.turn[2], 0.8), view.turn[1], 0.45), view.turn[0], -0.4);
    const ribbon = pieces.map((piece) => {
      const corners = piece.corners.map(project);
      const z = (corners[0][2] + corners[3][2]) / 2;
      const lit = piece.normal ? Math.abs(dot(piece.normal, light)) : 0.6;
      return { z, draw: () => drawPiece(pen, corners, scale, lit, piece.faint ? 1 : 0.8 * fog(z), piece.faint) };
    });
    const spheres = model.sites.map((site) => {
      const [x, y, z] = project(centres[site.atom]);
      const size = 0.55 + (LARGEST_SPHERE - 0.55) * Math.sqrt(site.count / most);
      const sphere = { ...site, x, y, z: z + size, r: Math.max(size * scale, site.clustered ? 2 + 6 * Math.sqrt(site.count / most) : 2) };
      return { ...sphere, draw: () => drawSphere(pen, sphere) };
    });
    Object.assign(pen, { fillStyle: "#fff", lineJoin: "round", globalAlpha: 1 });
    pen.fillRect(0, 0, width + 1, height + 1);
    for (const part of [...ribbon, ...spheres].sort((a, b) => a.z - b.z)) part.draw();
    // A cluster shows through whatever lies before it.
    pen.globalAlpha = 0.55;
    for (const sphere of spheres.filter((own) => own.clustered).sort((a, b) => a.z - b.z)) sphere.draw();
    pen.globalAlpha = 1;
    drawLabels(pen, spheres, width, height);
    return spheres;
  }
  return { paint, scaleOf };
}

/** `corners` are the ends of one edge and then of the other. The farther a piece is, the more `mist` pales it. */
function drawPiece(pen, [a, b, c, d], scale, lit, mist, thin) {
  const thickness = Math.max(0.8, scale * (thin ? 0.18 : 0.42));
  const shade = (lightness) => `hsl(210 20% ${lightness + mist * (0.62 * (100 - lightness))}%)`;
  pen.beginPath();
  for (const [from, to] of [[a, b], [c, d]]) {
    pen.moveTo(from[0], from[1]);
    pen.lineTo(to[0], to[1]);
  }
  Object.assign(pen, { strokeStyle: shade(thin ? 55 : 26), lineWidth: thickness + Math.min(1.9, 0.3 * scale) });
  pen.stroke();
  pen.beginPath();
  for (const [x, y] of [a, b, d, c]) pen.lineTo(x, y);
  pen.closePath();
  pen.fillStyle = pen.strokeStyle = shade(62 + 28 * lit);
  pen.lineWidth = thickness;
  pen.fill();
  pen.stroke();
}

function drawSphere(pen, { x, y, r, colour }) {
  pen.fillStyle = pen.createRadialGradient(x - r / 3, y - r / 3, 0, x - r / 6, y - r / 6, r);
  pen.fillStyle.addColorStop(0, "#fff");
  pen.fillStyle.addColorStop(0.55, colour);
  pen.beginPath();
  pen.arc(x, y, r, 0, 2 * Math.PI);
  pen.fill();
  Object.assign(pen, { strokeStyle: "#1f293399", lineWidth: 0.7 });
  pen.stroke();
}

/**
 * Name every cluster's peak, and then the most mutated residues. Each label takes the best place on rings around its
 * sphere: on the canvas, clear of other labels, over few spheres, near, and towards the outside.
 */
function drawLabels(pen, spheres, width, height) {
  pen.font = `bold 12px ${TYPEFACE}`;
  Object.assign(pen, { textAlign: "center", textBaseline: "middle" });
  const seen = spheres.filter(({ x, y }) => x > 0 && x < width && y > 0 && y < height);
  const named = seen.filter((sphere, n) => sphere.peak || (n < width / 60 && (sphere.count > 1 || (sphere.clustered && n < 6))));
  const placed = [];
  for (const sphere of named) {
    const text = `${sphere.name} (${sphere.count.toLocaleString("en")})`;
    const half = pen.measureText(text).width / 2 + 2;
    const outward = Math.atan2(sphere.y - height / 2, sphere.x - width / 2);
    let best = { cost: Infinity };
    for (const gap of [4, 16, 32, 52, 80]) {
      for (let angle = 0; angle < 2 * Math.PI; angle += Math.PI / 8) {
        const [across, down] = [Math.cos(angle), Math.sin(angle)];
        const end = [sphere.x + (sphere.r + gap) * across, sphere.y + (sphere.r + gap) * down];
        const toEdge = Math.min(half / Math.abs(across), 8 / Math.abs(down));
        const [x, y] = [end[0] + toEdge * across, end[1] + toEdge * down];
        const covers = (other, w, h) => Math.abs(other.x - x) < half + w && Math.abs(other.y - y) < 8 + h;
        const outside = x < half || x > width - half || y < 8 || y > height - 8;
        if (outside || placed.some((other) => covers(other, other.half, 7))) continue;
        const hidden = seen.reduce((sum, other) => sum + covers(other, other.r, other.r) * (other.clustered ? 60 : 12), 0);
        const cost = hidden + gap - 8 * Math.cos(angle - outward);
        if (cost < best.cost) best = { cost, x, y, half, text, end, start: [sphere.x + sphere.r * across, sphere.y + sphere.r * down] };
      }
    }
    if (best.text) placed.push(best);
  }
  Object.assign(pen, { strokeStyle: LETTERING, lineWidth: 0.9, fillStyle: LETTERING });
  pen.beginPath();
  for (const { start, end } of placed) {
    pen.moveTo(...start);
    pen.lineTo(...end);
  }
  pen.stroke();
  Object.assign(pen, { strokeStyle: "#fff", lineWidth: 4 });
  for (const { text, x, y } of placed) {
    pen.strokeText(text, x, y);
    pen.fillText(text, x, y);
  }
}

const heightFor = (width) => Math.round(Math.max(300, 0.64 * width));

/** The present view as a PNG for a paper: under its title, and above its key. */
function picture(model, drawn, view) {
  const [margin, line, height] = [12, 17, heightFor(SAVED_WIDTH)];
  const canvas = el("canvas", {});
  const pen = canvas.getContext("2d");
  pen.font = `12px ${TYPEFACE}`;
  const about = [""];
  for (const word of model.about.split(" ")) {
    if (pen.measureText(about.at(-1) + word).width > SAVED_WIDTH - 2 * margin) about.push("");
    about[about.length - 1] += `${word} `;
  }
  const top = margin + line * (1.4 + about.length);
  const bottom = top + height + line * Math.ceil(model.legend.length / 2) + 2 * margin;
  Object.assign(canvas, { width: SAVED_WIDTH * SAVED_DENSITY, height: Math.ceil(bottom) * SAVED_DENSITY });
  pen.scale(SAVED_DENSITY, SAVED_DENSITY);
  Object.assign(pen, { fillStyle: "#fff", textBaseline: "middle" });
  pen.fillRect(0, 0, canvas.width, canvas.height);
  const write = (text, x, y, font, colour, room = SAVED_WIDTH - 2 * margin) => {
    Object.assign(pen, { font: `${font} ${TYPEFACE}`, fillStyle: colour });
    pen.fillText(text, x, y, room);
  };
  write(model.title, margin, margin + line / 2, "bold 15px", LETTERING);
  about.forEach((text, n) => write(text, margin, margin + line * (1.7 + n), "12px", SOFT_LETTERING));
  for (const [n, [text, colour]] of model.legend.entries()) {
    const [x, y] = [margin + ((n % 2) * SAVED_WIDTH) / 2, top + height + margin + line * (0.5 + Math.floor(n / 2))];
    drawSphere(pen, { x: x + 6, y, r: 6, colour });
    write(text, x + 18, y, "12px", LETTERING, SAVED_WIDTH / 2 - 2 * margin - 18);
  }
  pen.translate(0, top);
  pen.beginPath();
  pen.rect(0, 0, SAVED_WIDTH, height);
  pen.clip();
  drawn.paint(pen, view, SAVED_WIDTH, height);
  return canvas.toDataURL();
}

/** The figure for a model of structure/plots.py. */
export function viewer(model) {
  const canvas = el("canvas", { tabIndex: 0, role: "img" });
  canvas.ariaLabel = `${model.title} in 3D. Arrow keys turn it, or with Shift move it. Plus and minus zoom.`;
  const [pen, pointed, drawn] = [canvas.getContext("2d"), el("output", {}), scene(model)];
  const pointers = new Map();
  let [width, view, spheres] = [SAVED_WIDTH, null, []];

  function draw() {
    const [height, density] = [heightFor(width), Math.max(2, devicePixelRatio)];
    const size = { width: Math.round(width * density), height: Math.round(height * density) };
    if (canvas.width !== size.width) Object.assign(canvas, size);
    pen.setTransform(density, 0, 0, density, 0, 0);
    spheres = drawn.paint(pen, view, width, height);
  }

  function reset() {
    view = { turn: [[1, 0, 0], [0, 1, 0], [0, 0, 1]], zoom: 1, pan: [0, 0] };
    draw();
  }

  /** By pixels to the right and down, as are `pan`'s. */
  function turn(right, down) {
    const spin = (a, b, by) => [plus(scaled(a, Math.cos(by)), b, Math.sin(by)), plus(scaled(b, Math.cos(by)), a, -Math.sin(by))];
    [view.turn[0], view.turn[2]] = spin(view.turn[0], view.turn[2], right / 100);
    [view.turn[1], view.turn[2]] = spin(view.turn[1], view.turn[2], -down / 100);
  }

  function pan(right, down) {
    view.pan = plus(view.pan, [right, -down], 1 / drawn.scaleOf(view, width, heightFor(width)));
  }

  function zoom(factor) {
    view.zoom = Math.max(0.2, Math.min(30, view.zoom * factor));
  }

  function point({ offsetX, offsetY, pointerType }) {
    const slack = pointerType === "touch" ? 12 : 2;
    const beyond = ({ x, y, r }) => Math.max(0, Math.hypot(x - offsetX, y - offsetY) - r);
    const [site] = spheres.filter((own) => beyond(own) <= slack).sort((a, b) => beyond(a) - beyond(b) || b.z - a.z);
    const count = site && `${site.count.toLocaleString("en")} ${model.unit}${site.count > 1 ? "s" : ""}`;
    pointed.textContent = site ? `Residue ${site.name}: ${count}` : "";
  }

  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, [event.clientX, event.clientY]);
    point(event);
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => pointers.delete(event.pointerId);
  canvas.onpointermove = (event) => {
    const [from, to] = [pointers.get(event.pointerId), [event.clientX, event.clientY]];
    if (!from) return point(event);
    const moved = plus(to, from, -1);
    const other = [...pointers.values()].find((place) => place !== from);
    pointers.set(event.pointerId, to);
    if (other) {
      const [was, is] = [from, to].map((place) => Math.max(1, Math.hypot(...plus(place, other, -1))));
      pan(...scaled(moved, 0.5));
      zoom(is / was);
    } else (event.shiftKey || event.buttons > 1 ? pan : turn)(...moved);
    draw();
  };
  canvas.oncontextmenu = (event) => event.preventDefault();
  // The wheel scrolls the page until the figure is clicked. A pinch on a touchpad comes as the wheel with Ctrl.
  canvas.onwheel = (event) => {
    if (!event.ctrlKey && !canvas.matches(":focus")) return;
    event.preventDefault();
    zoom(Math.exp(-Math.max(-20, Math.min(20, event.deltaY)) / 120));
    draw();
  };
  canvas.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in ARROWS) (event.shiftKey ? pan : turn)(...scaled(ARROWS[event.key], 15));
    else if (event.key in ZOOMS) zoom(ZOOMS[event.key]);
    else return;
    event.preventDefault();
    draw();
  };
  new ResizeObserver(() => {
    if (!canvas.clientWidth || canvas.clientWidth === width) return;
    width = canvas.clientWidth;
    requestAnimationFrame(draw);
  }).observe(canvas);
  reset();

  const zoomBy = (key) => () => {
    zoom(ZOOMS[key]);
    draw();
  };
  const tools = [
    button("Zoom in", zoomBy("+")),
    button("Zoom out", zoomBy("-")),
    button("Reset", reset),
    button("PNG", () => download(model.title, "png", picture(model, drawn, view))),
  ];
  const key = model.legend.map(([text, colour]) => el("li", { style: `--swatch: ${colour}` }, text));
  const hint = "Drag to turn it. Shift-drag, or use two fingers, to move it. Pinch, or click and scroll, to zoom.";
  return el(
    "figure",
    { className: "viewer" },
    el("figcaption", {}, el("b", { className: "title" }, model.title), ` ${model.about}`),
    canvas,
    el("ul", { className: "key" }, ...key),
    el("p", { className: "hint" }, hint),
    el("div", { className: "tools" }, pointed, ...tools),
  );
}
