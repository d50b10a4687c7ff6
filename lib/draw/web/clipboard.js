// Copying text, also on plain http, where navigator.clipboard is missing.

/** @param {string} text */
function copyByCommand(text) {
  /** @param {ClipboardEvent} event */
  const supply = (event) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", supply);
  try {
    return document.execCommand("copy");
  } catch {
    // Only HTML documents have commands.
    return false;
  } finally {
    document.removeEventListener("copy", supply);
  }
}

/**
 * Call this from a click or a key press.
 * @param {string} text
 * @returns {Promise<boolean>} Whether the browser allowed it.
 */
export async function copyText(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    return copyByCommand(text);
  }
}
