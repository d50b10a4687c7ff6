// The encodings that a payload is made of: varints and text.

const UTF8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
const SEQUENCE = /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}/g;
const CONTROL = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

/** @param {Uint8Array} bytes */
function strictText(bytes) {
  try {
    return UTF8.decode(bytes);
  } catch {
    return null;
  }
}

/**
 * A byte that is not UTF-8 is Latin-1, as everywhere in the library.
 * @param {Uint8Array} bytes
 */
function mixedText(bytes) {
  const latin1 = Array.from(bytes, (byte) => String.fromCharCode(byte)).join("");
  return latin1.replace(
    SEQUENCE,
    (sequence, at) => strictText(bytes.subarray(at, at + sequence.length)) ?? sequence,
  );
}

export class Cursor {
  /** @param {Uint8Array} data */
  constructor(data) {
    this.data = data;
    this.at = 0;
  }

  /** @param {number} count How many bytes must be left. */
  expect(count) {
    if (!(count >= 0 && count <= this.data.length - this.at)) throw new Error("It ends too soon.");
  }

  /** @param {number} count */
  bytes(count) {
    this.expect(count);
    return this.data.subarray(this.at, (this.at += count));
  }

  /**
   * Varints; past 2^53 they lose their last digits.
   * @template {Int32Array | Float64Array} T
   * @param {new (length: number) => T} Type
   * @param {number} count
   * @param {{signed?: boolean, first?: number}} [how] `first` leaves room ahead of the values.
   */
  column(Type, count, { signed = false, first = 0 } = {}) {
    this.expect(count);
    const { data } = this;
    const values = new Type(first + count);
    const shift = Number(signed);
    let { at } = this;
    for (let i = first; i < values.length; i++) {
      let byte = data[at++];
      const negative = byte & shift;
      let value = (byte & 127) >> shift;
      for (let scale = 128 >> shift; byte > 127; scale *= 128) {
        byte = data[at++];
        value += (byte & 127) * scale;
      }
      values[i] = negative ? -value - 1 : value;
    }
    this.bytes(at - this.at);
    return values;
  }

  number() {
    return this.column(Float64Array, 1)[0];
  }

  double() {
    return new DataView(this.bytes(8).slice().buffer).getFloat64(0, true);
  }

  /** Text in which nothing is left that could reorder or hide its neighbours. */
  text(length = this.number()) {
    const bytes = this.bytes(length);
    return (strictText(bytes) ?? mixedText(bytes)).replace(CONTROL, "\ufffd");
  }

  /**
   * A count, then as many items.
   * @template T
   * @param {() => T} read
   */
  list(read) {
    const count = this.number();
    this.expect(count);
    return Array.from({ length: count }, read);
  }

  /** @returns {Record<string, string>} */
  pairs() {
    return Object.fromEntries(this.list(() => [this.text(), this.text()]));
  }
}
