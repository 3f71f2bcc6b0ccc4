// ALL_GATHER from, to, words: every tile of SOURCES sends `words` words to all, itself included.
// They land one after another, in the order of SOURCES. The two buffers must be `apart`.
//
// The tiles take turns. A mux must name the sender when the word passes it, which between any two
// tiles of a chip is from 77 cycles before the send to 113 after it. Each turn allows for that
// whole range, so the row is right wherever the tiles are. One timed for them would be shorter.

#define EARLIEST 77
#define LATEST 113
#define LONGEST_LEAD 96     // From a mux to memory.
#define BOTH_WAYS 3
#define NO_SOURCE 0x640

.macro ALL_GATHER from, to, words
        setzi   $m0, \from
        put     $OUTGOING_BASE, $m0
        put     $OUTGOING_DELTA, $mzero
        setzi   $m0, \to
        put     $INCOMING_BASE, $m0
        put     $INCOMING_DELTA, $mzero
        sync    TEXCH_SYNCZONE_LOCAL
        sync    3
        // From here on every cycle counts. An instruction takes one more than its first operand.
        .set    turn, 0
    .irp source, SOURCES
        delayxpic 0, 0, \source
        delay   EARLIEST - 1
      .if turn == ME
        sendoff \words - 1, 0, BOTH_WAYS
      .else
        delay   \words - 1
      .endif
        delay   LATEST - 1
        .set    turn, turn + 1
    .endr
        delayxpic 0, 0, NO_SOURCE
        delay   LONGEST_LEAD - 1
.endm
