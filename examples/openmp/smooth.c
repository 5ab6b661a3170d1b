// Each iteration writes a row of its own, and the total has a reduction. So no schedule has a race.
#include <stdio.h>

#ifndef N
#define N 1000
#endif

double old[N][8], new[N][8];

int main(void) {
  double total = 0;
  for (int i = 0; i < N; i++)
    for (int j = 0; j < 8; j++)
      old[i][j] = i + 0.5 * j;

#pragma omp parallel for reduction(+ : total)
  for (int i = 1; i < N - 1; i++)
    for (int j = 0; j < 8; j++) {
      new[i][j] = (old[i - 1][j] + old[i + 1][j]) / 2;
      total += new[i][j];
    }

  printf("%f\n", total);
}
