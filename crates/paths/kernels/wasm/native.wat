;; softmax(scale * x) of each row of an f32 matrix. Loads may reach 12 bytes past a row.
;;
;; The roundings of the exponent and of the sum are carried along, so that the error grows neither
;; with the spread of a row nor with its length.

(global $maximum (mut v128) (v128.const f32x4 0 0 0 0))
(global $scale (mut v128) (v128.const f32x4 0 0 0 0))
(global $scale_high (mut v128) (v128.const f32x4 0 0 0 0))
(global $scale_low (mut v128) (v128.const f32x4 0 0 0 0))

;; Keeps 12 significant bits, so that a product of two such numbers is exact.
(func $high_part (param $x v128) (result v128)
  (v128.and (local.get $x) (i32x4.splat (i32.const 0xfffff000))))

;; exp(high + low), as 2^n times a polynomial in what is left.
(func $exp (param $high v128) (param $low v128) (result v128)
  (local $x v128) (local $n v128) (local $r v128)
  (local.set $x (f32x4.add (local.get $high) (local.get $low)))
  (local.set $n (f32x4.nearest (f32x4.mul (local.get $x) (f32x4.splat (f32.const 1.442695)))))
  ;; n ln 2 comes off in two steps, of which the first is exact.
  (local.set $r
    (f32x4.add
      (call $madd (local.get $n) (f32x4.splat (f32.const -0.693115234375)) (local.get $high))
      (call $madd (local.get $n) (f32x4.splat (f32.const -3.1946183e-5)) (local.get $low))))
  ;; A minimax fit of exp on [-0.347, 0.347], with a relative error below 1.6 * 2^-24.
  (f32x4.splat (f32.const 0.00829021))
  (call $madd (local.get $r) (f32x4.splat (f32.const 0.041898496)))
  (call $madd (local.get $r) (f32x4.splat (f32.const 0.16667642)))
  (call $madd (local.get $r) (f32x4.splat (f32.const 0.49999145)))
  (call $madd (local.get $r) (f32x4.splat (f32.const 0.9999997)))
  (call $madd (local.get $r) (f32x4.splat (f32.const 1)))
  (f32x4.mul
    (i32x4.shl
      (i32x4.add (i32x4.trunc_sat_f32x4_s (local.get $n)) (i32x4.splat (i32.const 127)))
      (i32.const 23)))
  ;; Below this, 2^n is not a normal number.
  (v128.andnot (f32x4.lt (local.get $x) (f32x4.splat (f32.const -87)))))

;; exp((x - maximum) * scale) of four scores.
(func $weights (param $x v128) (result v128)
  (local $difference v128) (local $taken v128) (local $high v128) (local $low v128)
  (local.set $difference (f32x4.sub (local.get $x) (global.get $maximum)))
  (local.set $high (call $high_part (local.get $difference)))
  ;; Two-sum: what the subtraction rounded away.
  (local.set $taken (f32x4.sub (local.get $difference) (local.get $x)))
  (local.set $low
    (f32x4.add
      (f32x4.sub (local.get $difference) (local.get $high))
      (f32x4.sub
        (f32x4.sub (local.get $x) (f32x4.sub (local.get $difference) (local.get $taken)))
        (f32x4.add (global.get $maximum) (local.get $taken)))))
  (call $exp
    (f32x4.mul (local.get $high) (global.get $scale_high))
    (call $madd (local.get $low) (global.get $scale)
      (f32x4.mul (local.get $high) (global.get $scale_low)))))

(func $store_weights (param $out i32) (param $scores i32) (param $at i32) (result v128)
  (local $weights v128)
  (v128.store (i32.add (local.get $out) (local.get $at))
    (local.tee $weights (call $weights (v128.load (i32.add (local.get $scores) (local.get $at))))))
  (local.get $weights))

;; Stores the first 1, 2 or 3 lanes.
(func $store_tail (param $address i32) (param $x v128) (param $keys i32)
  (if (i32.and (local.get $keys) (i32.const 2))
    (then
      (v128.store64_lane 0 (local.get $address) (local.get $x))
      (local.set $address (i32.add (local.get $address) (i32.const 8)))
      (local.set $x (call $swap_pairs (local.get $x)))))
  (if (i32.and (local.get $keys) (i32.const 1))
    (then (v128.store32_lane 0 (local.get $address) (local.get $x)))))

;; Returns the new sum and all that has been rounded away. Sums start at 2, which no term exceeds,
;; so the rounding error of each addition is found exactly.
(func $accumulate (param $sum v128) (param $lost v128) (param $term v128) (result v128 v128)
  (local $next v128)
  (local.tee $next (f32x4.add (local.get $sum) (local.get $term)))
  (f32x4.add (local.get $lost)
    (f32x4.sub (local.get $term) (f32x4.sub (local.get $next) (local.get $sum)))))

(func $row_maximum (param $scores i32) (param $keys i32) (result v128)
  (local $key i32) (local $largest v128)
  (local.set $largest (f32x4.splat (f32.const -inf)))
  (loop $quads
    (local.set $largest
      (f32x4.max (local.get $largest)
        (v128.bitselect
          (v128.load (i32.add (local.get $scores) (i32.shl (local.get $key) (i32.const 2))))
          (local.get $largest)
          (call $lanes_before (local.get $key) (local.get $keys)))))
    (br_if $quads
      (i32.lt_u (local.tee $key (i32.add (local.get $key) (i32.const 4))) (local.get $keys))))
  (call $largest_lane (local.get $largest)))

;; Stores the weights of a row and returns their sum: tiles of 16 keys with two accumulators, then
;; single vectors, then a tail of 1 to 3.
(func $exp_and_sum (param $out i32) (param $scores i32) (param $keys i32) (result f32)
  (local $at i32) (local $tail v128) (local $two v128)
  (local $first v128) (local $second v128) (local $lost v128)
  (local.set $first (local.tee $second (local.tee $two (f32x4.splat (f32.const 2)))))
  (block $done
    (loop $tiles
      (br_if $done (i32.lt_u (local.get $keys) (i32.const 16)))
      (call $accumulate (local.get $first) (local.get $lost)
        (f32x4.add
          (call $store_weights (local.get $out) (local.get $scores) (local.get $at))
          (call $store_weights (local.get $out) (local.get $scores)
            (i32.add (local.get $at) (i32.const 16)))))
      (local.set $lost) (local.set $first)
      (call $accumulate (local.get $second) (local.get $lost)
        (f32x4.add
          (call $store_weights (local.get $out) (local.get $scores)
            (i32.add (local.get $at) (i32.const 32)))
          (call $store_weights (local.get $out) (local.get $scores)
            (i32.add (local.get $at) (i32.const 48)))))
      (local.set $lost) (local.set $second)
      (local.set $at (i32.add (local.get $at) (i32.const 64)))
      (local.set $keys (i32.sub (local.get $keys) (i32.const 16)))
      (br $tiles)))
  (block $done
    (loop $vectors
      (br_if $done (i32.lt_u (local.get $keys) (i32.const 4)))
      (call $accumulate (local.get $first) (local.get $lost)
        (call $store_weights (local.get $out) (local.get $scores) (local.get $at)))
      (local.set $lost) (local.set $first)
      (local.set $at (i32.add (local.get $at) (i32.const 16)))
      (local.set $keys (i32.sub (local.get $keys) (i32.const 4)))
      (br $vectors)))
  (if (local.get $keys)
    (then
      (local.set $tail
        (v128.and
          (call $weights (v128.load (i32.add (local.get $scores) (local.get $at))))
          (call $lanes_before (i32.const 0) (local.get $keys))))
      (call $store_tail
        (i32.add (local.get $out) (local.get $at)) (local.get $tail) (local.get $keys))))
  (local.set $first
    (f32x4.add
      (f32x4.add (f32x4.sub (local.get $first) (local.get $two)) (local.get $lost))
      (f32x4.add (f32x4.sub (local.get $second) (local.get $two)) (local.get $tail))))
  (call $add_first_pair (f32x4.add (local.get $first) (call $swap_pairs (local.get $first)))))

(func $normalise (param $out i32) (param $keys i32) (param $sum v128)
  (block $done
    (loop $vectors
      (br_if $done (i32.lt_u (local.get $keys) (i32.const 4)))
      (v128.store (local.get $out) (f32x4.div (v128.load (local.get $out)) (local.get $sum)))
      (local.set $out (i32.add (local.get $out) (i32.const 16)))
      (local.set $keys (i32.sub (local.get $keys) (i32.const 4)))
      (br $vectors)))
  (if (local.get $keys)
    (then
      (call $store_tail (local.get $out)
        (f32x4.div (v128.load (local.get $out)) (local.get $sum)) (local.get $keys)))))

(func (export "softmax_native")
  (param $out i32) (param $scores i32) (param $rows i32) (param $keys i32) (param $scale f32)
  (global.set $scale (f32x4.splat (local.get $scale)))
  (global.set $scale_high (call $high_part (global.get $scale)))
  (global.set $scale_low (f32x4.sub (global.get $scale) (global.get $scale_high)))
  (loop $each_row
    (global.set $maximum (call $row_maximum (local.get $scores) (local.get $keys)))
    (call $normalise (local.get $out) (local.get $keys)
      (f32x4.splat (call $exp_and_sum (local.get $out) (local.get $scores) (local.get $keys))))
    (local.set $out (i32.add (local.get $out) (i32.shl (local.get $keys) (i32.const 2))))
    (local.set $scores (i32.add (local.get $scores) (i32.shl (local.get $keys) (i32.const 2))))
    (br_if $each_row (local.tee $rows (i32.sub (local.get $rows) (i32.const 1))))))
