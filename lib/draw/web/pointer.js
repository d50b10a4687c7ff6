// Browsers report a pointer as moving when the page moves under it.

let lastPlace = "";

/** @param {MouseEvent} event */
export function hasMoved({ screenX, screenY, clientX, clientY }) {
  const before = lastPlace;
  lastPlace = `${screenX} ${screenY} ${clientX} ${clientY}`;
  return lastPlace !== before;
}
