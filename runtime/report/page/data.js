// The shape of the JSON that the C files one folder up write. This file has only types, and is not
// part of the page. Times are nanoseconds, from the runtime's start unless said otherwise; sizes
// are bytes. Every string may come from the script, so it must only ever be set as text.

/**
 * @typedef {object} Run
 * @property {string} version
 * @property {string} title The first module's name, or "".
 * @property {string} command
 * @property {number} startedMs Since 1970.
 * @property {number} duration
 * @property {string} [earlyEnd] Why the script did not run to its end.
 * @property {Timeline} timeline
 * @property {Timeline} shutdown
 * @property {Collector} gc
 * @property {Activity} activity
 * @property {number} failureCount
 * @property {Failure[]} failures The first few uncaught errors, and the last.
 * @property {Compiler} [jit] Unless nestbox was built without one.
 * @property {Profile} [profile]
 * @property {Source[]} [coverage]
 * @property {Profile} [allocations] Its weights are bytes.
 * @property {number} liveAtEnd As the collector counts bytes, which a `Heap` does not.
 * @property {{time: number, bytes: number, most: number, heap?: Heap}} [peak] If the live heap was
 *   once much larger than at the end. It was `bytes` at that time, and never over `most`.
 * @property {Heap} [heap]
 * @property {string} [heapError] Why there is no heap.
 */

/**
 * @typedef {{message: string, thread: string, calls: string[], isMemory?: true}} Failure
 *
 * @typedef {object} Activity
 * @property {number} end When the script and its threads were done.
 * @property {number} idle For how long until then no thread could run.
 * @property {{id: number, points: [time: number, cpu: number][]}[]} threads
 */

/**
 * @typedef {object} Profile
 * @property {"CPU" | "wall"} clock
 * @property {number} interval
 * @property {number} samples
 * @property {number} misses
 * @property {number} leftOut What the report's own dumps of the heap took, which is not in `total`.
 * @property {number} total
 * @property {string[]} threads
 * @property {Method[]} methods
 * @property {[depth: number, label: number, total: number][]} frames The call tree in preorder. A
 *   label indexes `threads` at depth 0, and `methods` below that.
 * @property {Source[]} sources
 * @property {Line[]} lines
 *
 * @typedef {Pick<Profile, "sources" | "lines" | "total">} Listings
 * @typedef {{name: string, file: string, text?: string, ran?: number[], missed?: number[]}} Source
 *
 * @typedef {object} Method
 * @property {string} name
 * @property {"script" | "built-in" | "foreign" | "collector" | "other"} kind
 * @property {number} [source] An index into `sources`, for a method of the kind "script".
 * @property {number} line Where most of its own time went, or else where it starts.
 * @property {number} self
 * @property {number} [compiled] The part of `self` that was in machine code, or called from it.
 * @property {number} own Self time, and that of the code without source that it called.
 * @property {number} onLine The part of `own` that was on `line`.
 * @property {number} total
 *
 * @typedef {object} Line
 * @property {number} source
 * @property {number} line
 * @property {number} self Like a method's `own`.
 * @property {number} total
 */

/**
 * @typedef {object} Compiler
 * @property {string} [off] Why it was.
 * @property {number} functions
 * @property {number} bytes
 * @property {number} time
 * @property {number} drops
 * @property {SlowPlace[]} places The costliest first.
 * @property {boolean} isCut
 *
 * @typedef {object} SlowPlace
 * @property {string} method
 * @property {string} file Or "" for built-in code.
 * @property {number} line
 * @property {"compiled again" | "gave up" | "left compiled code"} outcome
 * @property {string} reason
 * @property {number} count
 */

/**
 * @typedef {object} Collector
 * @property {number} count
 * @property {number} paused
 * @property {number} longest
 * @property {number} peak
 * @property {true} [avoidable] Some pause was long, and the concurrent collector's would not be.
 * @property {Assists} assists
 * @property {Collection[]} collections
 *
 * @typedef {{count: number, sum: number, longest: number}} Assists
 *
 * @typedef {object} Collection
 * @property {number} id
 * @property {number} count This is the longest of so many in a row.
 * @property {string} cause
 * @property {number} thread The id of a track.
 * @property {number} start
 * @property {number} pause
 * @property {number} heap
 * @property {number} before
 * @property {number} after
 * @property {number} live
 * @property {number} native What the survivors stand for outside the heap.
 * @property {true} [abandoned]
 * @property {Assists} assists
 * @property {Stage[]} phases With times from `start`.
 *
 * @typedef {{name: string, level: number, start: number, end: number, concurrent?: true, isReports?: boolean}} Stage
 */

/**
 * @typedef {object} Timeline
 * @property {number} cell Spans shorter than this were folded; 0 if none were.
 * @property {number} dropped
 * @property {Track[]} tracks
 * @property {Counter[]} counters
 *
 * @typedef {{id: number, name: string, start: number, end?: number, spans: Span[]}} Track Only
 *   a thread's has an end.
 * @typedef {{name: string, start: number, end: number, count?: number, busy?: number}} Span
 * @typedef {{name: string, points: Point[]}} Counter
 * @typedef {[time: number, low: number, high: number, last: number]} Point
 */

/**
 * The part that the page uses of what `nestbox heap --json` writes.
 *
 * @typedef {object} Heap
 * @property {{objects: number, bytes: number, classes: number, unreachable_bytes: number}} totals
 * @property {HeapClass[]} classes
 * @property {Suspect[]} suspects
 * @property {{wasted: number, worst: {text: string, count: number}[]}} duplicate_strings
 *
 * @typedef {{name: string, count: number, shallow: number, retained: number}} HeapClass
 * @typedef {{steps: {kind: string, text: string, count: number}[], target: string}} HeapPath
 *
 * @typedef {object} Suspect
 * @property {string} description
 * @property {number} bytes
 * @property {HeapPath | null} path
 * @property {HeapClass[]} piles
 * @property {HeapPath | null} example
 * @property {Holders} [shared]
 * @property {Holders} [shared_pile]
 * @property {Origin[]} [origins]
 *
 * @typedef {{count: number, example: HeapPath}} Holder
 * @typedef {{holders: Holder[], sharers: Holder[], unlisted_sharers: number}} Holders
 * @typedef {{class: string, bytes: number, frames: {method: string, file: string, line: number}[]}} Origin
 */
