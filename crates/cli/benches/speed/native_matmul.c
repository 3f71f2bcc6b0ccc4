// The baseline for the AMP matrix product: a plain triple loop, halves in and out, sums in floats.
//   ./native_matmul ROWS DEPTH COLUMNS REPEATS      prints multiply-adds per second
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static _Float16 *random_matrix(int elements) {
  _Float16 *matrix = malloc(sizeof *matrix * elements);
  for (int i = 0; i < elements; i++) matrix[i] = (_Float16)(rand() % 200 / 100.0f - 1);
  return matrix;
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

int main(int argc, char **argv) {
  if (argc != 5) return 2;
  int rows = atoi(argv[1]), depth = atoi(argv[2]), columns = atoi(argv[3]), repeats = atoi(argv[4]);
  _Float16 *a = random_matrix(rows * depth), *b = random_matrix(columns * depth);
  volatile _Float16 *c = random_matrix(rows * columns);

  double start = now();
  for (int repeat = 0; repeat < repeats; repeat++)
    for (int row = 0; row < rows; row++)
      for (int column = 0; column < columns; column++) {
        float sum = c[row * columns + column];
        for (int k = 0; k < depth; k++) sum += (float)a[row * depth + k] * (float)b[column * depth + k];
        c[row * columns + column] = (_Float16)sum;
      }
  printf("%.0f\n", (double)rows * depth * columns * repeats / (now() - start));
}
