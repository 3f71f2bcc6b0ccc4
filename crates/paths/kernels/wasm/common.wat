;; The WebAssembly path is one module: this file, exact.wat, native.wat and one of the two madd files.

(memory (export "memory") 0)

;; All ones in the lanes that come before $end, if the first lane is number $first.
(func $lanes_before (param $first i32) (param $end i32) (result v128)
  (i32x4.lt_u
    (i32x4.add (i32x4.splat (local.get $first)) (v128.const i32x4 0 1 2 3))
    (i32x4.splat (local.get $end))))

(func $swap_pairs (param $x v128) (result v128)
  (i8x16.shuffle 8 9 10 11 12 13 14 15 0 1 2 3 4 5 6 7 (local.get $x) (local.get $x)))

(func $add_first_pair (param $x v128) (result f32)
  (f32.add (f32x4.extract_lane 0 (local.get $x)) (f32x4.extract_lane 1 (local.get $x))))

;; The largest lane, in every lane.
(func $largest_lane (param $x v128) (result v128)
  (local.set $x (f32x4.max (local.get $x) (call $swap_pairs (local.get $x))))
  (f32x4.splat
    (f32.max (f32x4.extract_lane 0 (local.get $x)) (f32x4.extract_lane 1 (local.get $x)))))
