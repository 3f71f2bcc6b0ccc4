// Counts for ever.
main:
    add $m0, $m0, 1
    bri main
