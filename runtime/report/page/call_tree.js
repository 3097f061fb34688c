// A profile's call tree, and two others that are made from it.

/**
 * @typedef {object} FlameFrame
 * @property {string} name
 * @property {Method | null} method Null for the root and the threads.
 * @property {number} total
 * @property {number} self
 * @property {number} start Its left edge, in the unit of its total.
 * @property {number} depth
 * @property {FlameFrame | null} parent
 * @property {FlameFrame[]} children The widest first.
 */

/**
 * Returns the child of that name, which is added if need be. With no parent it makes a root.
 * @param {FlameFrame | null} parent
 * @param {{name: string, method: Method | null}} label
 * @returns {FlameFrame}
 */
function childFrame(parent, { name, method }) {
  const known = parent?.children.find((child) => child.name === name && child.method === method);
  if (known) return known;
  const depth = parent ? parent.depth + 1 : 0;
  const frame = { name, method, total: 0, self: 0, start: 0, depth, parent, children: [] };
  parent?.children.push(frame);
  return frame;
}

/**
 * Works out a tree's totals from its self times, and then its left edges.
 * @param {FlameFrame} root
 */
function layOut(root) {
  /** @type {(frame: FlameFrame) => number} */
  const addUp = (frame) =>
    (frame.total = frame.children.reduce((sum, child) => sum + addUp(child), frame.self));
  /** @param {FlameFrame} frame */
  function place(frame) {
    let start = frame.start;
    for (const child of frame.children.sort((a, b) => b.total - a.total)) {
      child.start = start;
      start += child.total;
      place(child);
    }
  }
  addUp(root);
  place(root);
  return root;
}

/** @param {Profile} profile */
function buildCallTree(profile) {
  const path = [childFrame(null, { name: "all threads", method: null })];
  path[0].self = profile.total;
  for (const [depth, label, total] of profile.frames) {
    const method = depth === 0 ? null : profile.methods[label];
    const name = method ? method.name : `thread ${profile.threads[label]}`;
    path[depth + 1] = childFrame(path[depth], { name, method });
    path[depth + 1].self += total;
    path[depth].self -= total;
  }
  return layOut(path[0]);
}

/**
 * The frames that match, but for those inside another that does.
 * @param {FlameFrame} frame
 * @param {(frame: FlameFrame) => boolean} matches
 * @returns {FlameFrame[]}
 */
function outermostFrames(frame, matches) {
  return matches(frame)
    ? [frame]
    : frame.children.flatMap((child) => outermostFrames(child, matches));
}

/**
 * A call of a method that is already on the stack goes back to its first frame, so recursion
 * through several methods folds too.
 * @param {FlameFrame} root
 */
function foldRecursion(root) {
  /** @type {(frame: FlameFrame, parent: FlameFrame | null) => FlameFrame} */
  function copy(frame, parent) {
    let earlier = frame.method && parent;
    while (earlier && earlier.method !== frame.method) earlier = earlier.parent;
    const folded = earlier ?? childFrame(parent, frame);
    folded.self += frame.self;
    for (const child of frame.children) copy(child, folded);
    return folded;
  }
  return layOut(copy(root, null));
}

/**
 * The tree upside down: the method once, and below it all who call it.
 * @param {FlameFrame} root
 * @param {Method} method
 */
function mergeCallers(root, method) {
  const top = childFrame(null, { name: method.name, method });
  for (const call of outermostFrames(root, (frame) => frame.method === method)) {
    let merged = top;
    for (let caller = call.parent; caller?.parent; caller = caller.parent) {
      merged = childFrame(merged, caller);
    }
    merged.self += call.total;
  }
  return layOut(top);
}
