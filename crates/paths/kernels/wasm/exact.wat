;; The attention softmax and the GF8 casts with the IPU's roundings. SIMD128 has no f16, so a half
;; is held as its bits in a 32-bit lane.

(func $magnitude (param $halves v128) (result v128)
  (v128.and (local.get $halves) (i32x4.splat (i32.const 0x7fff))))

;; Finite halves to f32. The product moves the bias, and normalises denormals.
(func $widen (param $halves v128) (result v128)
  (v128.or
    (f32x4.mul
      (i32x4.shl (call $magnitude (local.get $halves)) (i32.const 13))
      (f32x4.splat (f32.const 0x1p112)))
    (i32x4.shl (i32x4.shr_u (local.get $halves) (i32.const 15)) (i32.const 31))))

;; f32 to halves, to nearest even and saturating. Adding 2^13 times a number's binade leaves just
;; the bits that a half keeps.
(func $narrow (param $x v128) (result v128)
  (local $size v128) (local $shifter v128)
  (local.set $size (f32x4.min (f32x4.abs (local.get $x)) (f32x4.splat (f32.const 65504))))
  (local.set $shifter
    (f32x4.mul
      (f32x4.max
        (v128.and (local.get $size) (i32x4.splat (i32.const 0x7f800000)))
        (f32x4.splat (f32.const 0x1p-14)))
      (f32x4.splat (f32.const 0x1p13))))
  (local.set $size
    (f32x4.sub (f32x4.add (local.get $size) (local.get $shifter)) (local.get $shifter)))
  (v128.or
    (i32x4.shr_u (f32x4.mul (local.get $size) (f32x4.splat (f32.const 0x1p-112))) (i32.const 13))
    (i32x4.shl (i32x4.shr_u (local.get $x) (i32.const 31)) (i32.const 15))))

;; The exponentials of four halves that are not positive.
(func $look_up (param $table i32) (param $halves v128) (result v128)
  (local $at v128) (local $found v128)
  (local.set $at
    (i32x4.add
      (i32x4.splat (local.get $table))
      (i32x4.shl (call $magnitude (local.get $halves)) (i32.const 1))))
  (local.set $found (v128.load16_lane 0 (i32x4.extract_lane 0 (local.get $at)) (local.get $found)))
  (local.set $found (v128.load16_lane 2 (i32x4.extract_lane 1 (local.get $at)) (local.get $found)))
  (local.set $found (v128.load16_lane 4 (i32x4.extract_lane 2 (local.get $at)) (local.get $found)))
  (v128.load16_lane 6 (i32x4.extract_lane 3 (local.get $at)) (local.get $found)))

;; The address of a key in a row of a matrix of [panel][row][16] halves.
(func $locate (param $row i32) (param $rows i32) (param $key i32) (result i32)
  (i32.add (local.get $row)
    (i32.shl
      (i32.add
        (i32.mul (i32.and (local.get $key) (i32.const -16)) (local.get $rows))
        (i32.and (local.get $key) (i32.const 15)))
      (i32.const 1))))

(func $load_scores (param $row i32) (param $rows i32) (param $key i32) (result v128)
  (call $widen (v128.load16x4_u (call $locate (local.get $row) (local.get $rows) (local.get $key)))))

(func $panel_maximum (param $scores i32) (param $rows i32) (param $keys i32) (result v128)
  (local $key i32) (local $largest v128)
  (local.set $largest (f32x4.splat (f32.const -inf)))
  (loop $quads
    (local.set $largest
      (f32x4.max (local.get $largest)
        (v128.bitselect
          (call $load_scores (local.get $scores) (local.get $rows) (local.get $key))
          (local.get $largest)
          (call $lanes_before (local.get $key) (local.get $keys)))))
    (br_if $quads
      (i32.lt_u (local.tee $key (i32.add (local.get $key) (i32.const 4))) (local.get $keys))))
  (call $largest_lane (local.get $largest)))

;; Long rows are summed in three segments if six workers would share them badly.
(func $segment_length (param $rows i32) (param $keys i32) (param $columns i32) (result i32)
  (select
    (i32.shl (i32.div_u (i32.add (local.get $columns) (i32.const 47)) (i32.const 48)) (i32.const 4))
    (local.get $columns)
    (i32.and
      (i32.ge_u (local.get $keys) (i32.const 128))
      (i32.lt_u (i32.sub (i32.rem_u (local.get $rows) (i32.const 6)) (i32.const 1)) (i32.const 4)))))

;; Stores the weights of a row and returns their sum.
(func $exact_row
  (param $out i32) (param $scores i32) (param $table i32) (param $rows i32) (param $keys i32)
  (param $columns i32) (param $scale f32) (param $maximum v128) (result f32)
  (local $key i32) (local $length i32) (local $factor v128) (local $weights v128)
  (local $lanes v128) (local $sum f32)
  (local.set $length (call $segment_length (local.get $rows) (local.get $keys) (local.get $columns)))
  ;; Whole panels use the scale rounded to f16, which makes both products exact.
  (local.set $factor (call $widen (call $narrow (f32x4.splat (local.get $scale)))))
  (loop $quads
    (if (i32.eq (local.get $key) (i32.and (local.get $keys) (i32.const -16)))
      (then (local.set $factor (f32x4.splat (local.get $scale)))))
    (local.set $weights
      (v128.and
        (call $lanes_before (local.get $key) (local.get $keys))
        (call $look_up (local.get $table)
          (call $narrow
            (f32x4.sub
              (f32x4.mul (local.get $factor)
                (call $load_scores (local.get $scores) (local.get $rows) (local.get $key)))
              (f32x4.mul (local.get $factor) (local.get $maximum)))))))
    (v128.store64_lane 0
      (call $locate (local.get $out) (local.get $rows) (local.get $key))
      (i16x8.narrow_i32x4_u (local.get $weights) (local.get $weights)))
    ;; The first two lanes take the even and the odd keys, in order, as an IPU worker does.
    (local.set $weights (call $widen (local.get $weights)))
    (local.set $lanes
      (f32x4.add
        (f32x4.add (local.get $lanes) (local.get $weights))
        (call $swap_pairs (local.get $weights))))
    (local.set $key (i32.add (local.get $key) (i32.const 4)))
    (if (i32.eqz (i32.rem_u (local.get $key) (local.get $length)))
      (then
        (local.set $sum (f32.add (local.get $sum) (call $add_first_pair (local.get $lanes))))
        (local.set $lanes (v128.const f32x4 0 0 0 0))))
    (br_if $quads (i32.lt_u (local.get $key) (local.get $columns))))
  (f32.add (local.get $sum) (call $add_first_pair (local.get $lanes))))

(func (export "softmax_exact")
  (param $out i32) (param $scores i32) (param $table i32) (param $rows i32) (param $keys i32)
  (param $columns i32) (param $scale f32)
  (local $row i32) (local $state i32) (local $maximum v128)
  (local.set $state (call $locate (local.get $out) (local.get $rows) (local.get $columns)))
  (loop $each_row
    (local.set $maximum (call $panel_maximum (local.get $scores) (local.get $rows) (local.get $keys)))
    (f32.store (local.get $state)
      (f32.mul (f32x4.extract_lane 0 (local.get $maximum)) (local.get $scale)))
    (f32.store (i32.add (local.get $state) (i32.shl (local.get $rows) (i32.const 2)))
      (call $exact_row (local.get $out) (local.get $scores) (local.get $table) (local.get $rows)
        (local.get $keys) (local.get $columns) (local.get $scale) (local.get $maximum)))
    (local.set $out (i32.add (local.get $out) (i32.const 32)))
    (local.set $scores (i32.add (local.get $scores) (i32.const 32)))
    (local.set $state (i32.add (local.get $state) (i32.const 4)))
    (br_if $each_row
      (i32.lt_u (local.tee $row (i32.add (local.get $row) (i32.const 1))) (local.get $rows)))))

;; Four halves to four bytes, in the first lane. Format 1 is min-norm and 2 is max-norm.
(func $cast_quad (param $halves v128) (param $format i32) (param $shift i32) (param $scale v128)
  (result v128)
  (local $bits v128)
  ;; A product of two halves is exact in f32.
  (local.set $bits (call $narrow (f32x4.mul (call $widen (local.get $halves)) (local.get $scale))))
  ;; Doubling, on the bits: the top exponent holds ordinary numbers in this format.
  (if (i32.eq (local.get $format) (i32.const 2))
    (then
      (local.set $bits
        (i32x4.add (local.get $bits)
          (i32x4.min_u (call $magnitude (local.get $bits)) (i32x4.splat (i32.const 0x400)))))))
  ;; The IPU turns anything that is not finite into its one NaN.
  (local.set $bits
    (v128.bitselect (local.get $bits) (i32x4.splat (i32.const 0x7ece))
      (v128.and
        (i32x4.lt_u (call $magnitude (local.get $halves)) (i32x4.splat (i32.const 0x7c00)))
        (f32x4.lt (f32x4.abs (local.get $scale)) (f32x4.splat (f32.const inf))))))
  (local.set $bits
    (v128.or
      (v128.and (i32x4.shr_u (local.get $bits) (local.get $shift)) (i32x4.splat (i32.const 0x7f)))
      (v128.and
        (i32x4.splat (i32.const 0x80))
        ;; Min-norm gives zero no sign.
        (i32x4.ge_u (local.get $bits)
          (i32x4.splat (i32.add (i32.const 0x8000) (i32.eq (local.get $format) (i32.const 1))))))))
  (i8x16.swizzle (local.get $bits) (v128.const i8x16 0 4 8 12 0 0 0 0 0 0 0 0 0 0 0 0)))

(func (export "cast_exact")
  (param $out i32) (param $values i32) (param $count i32) (param $format i32) (param $shift i32)
  (param $scale f32)
  (local $bytes v128)
  (loop $quads
    (local.set $bytes
      (call $cast_quad (v128.load16x4_u (local.get $values))
        (local.get $format) (local.get $shift) (f32x4.splat (local.get $scale))))
    (if (i32.ge_u (local.get $count) (i32.const 4))
      (then
        (v128.store32_lane 0 (local.get $out) (local.get $bytes))
        (local.set $out (i32.add (local.get $out) (i32.const 4)))
        (local.set $values (i32.add (local.get $values) (i32.const 8)))
        (local.set $count (i32.sub (local.get $count) (i32.const 4)))
        (br $quads))))
  (if (i32.and (local.get $count) (i32.const 1))
    (then (v128.store8_lane 0 (local.get $out) (local.get $bytes))))
  (if (i32.and (local.get $count) (i32.const 2))
    (then (v128.store16_lane 0 (local.get $out) (local.get $bytes))))
  (if (i32.eq (local.get $count) (i32.const 3))
    (then (v128.store8_lane 2 (i32.add (local.get $out) (i32.const 2)) (local.get $bytes)))))
