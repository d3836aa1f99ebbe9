/* A little of everything that an optimiser works on: loops over arrays, a switch, recursion and small functions. */

int printf(const char *format, ...);

enum { SIDE = 6, STACK = 32, BINS = 16 };
enum op { PUSH, ADD, SUBTRACT, MULTIPLY, DIVIDE, LEAST, COPY, SWAP, JUMP_IF, STOP };

struct node {
    int key;
    struct node *left, *right;
};

static int least(int a, int b) { return a < b ? a : b; }

static int clamp(int x, int low, int high) { return x < low ? low : least(x, high); }

static void swap(int *a, int *b)
{
    int kept = *a;
    *a = *b;
    *b = kept;
}

float dot(const float *a, const float *b, int n)
{
    float total = 0;
    for (int i = 0; i < n; i++)
        total += a[i] * b[i];
    return total;
}

void brighten(int *pixels, int n, int amount, int saturate)
{
    for (int i = 0; i < n; i++)
        pixels[i] = saturate ? clamp(pixels[i] + amount, 0, 255) : pixels[i] + amount;
}

void transpose(int matrix[SIDE][SIDE])
{
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < i; j++)
            swap(&matrix[i][j], &matrix[j][i]);
}

static unsigned checksum(const char *text, unsigned polynomial)
{
    unsigned state = ~0u;
    while (*text) {
        state ^= (unsigned char)*text++;
        for (int bit = 0; bit < 8; bit++)
            state = state & 1 ? state >> 1 ^ polynomial : state >> 1;
    }
    return ~state;
}

int height(const struct node *tree)
{
    if (!tree)
        return 0;
    int left = height(tree->left), right = height(tree->right);
    return 1 + (left > right ? left : right);
}

static int divisor(int a, int b) { return b ? divisor(b, a % b) : a; }

int commonest(const int *values, int n)
{
    int counts[BINS], best = 0;
    for (int bin = 0; bin < BINS; bin++)
        counts[bin] = 0;
    for (int i = 0; i < n; i++) {
        int bin = clamp(values[i] / 16, 0, BINS - 1);
        if (++counts[bin] > counts[best])
            best = bin;
    }
    return best;
}

static const char *name(enum op op)
{
    switch (op) {
    case PUSH: return "push";
    case ADD: return "add";
    case SUBTRACT: return "subtract";
    case MULTIPLY: return "multiply";
    case DIVIDE: return "divide";
    case LEAST: return "least";
    default: return "move";
    }
}

int run(const int *code, int trace)
{
    int stack[STACK], top = 0;
    for (int at = 0;; at++) {
        if (trace)
            printf("%s\n", name(code[at]));
        switch (code[at]) {
        case PUSH: stack[++top] = code[++at]; break;
        case ADD: top--, stack[top] += stack[top + 1]; break;
        case SUBTRACT: top--, stack[top] -= stack[top + 1]; break;
        case MULTIPLY: top--, stack[top] *= stack[top + 1]; break;
        case DIVIDE: top--, stack[top] /= stack[top + 1]; break;
        case LEAST: top--, stack[top] = least(stack[top], stack[top + 1]); break;
        case COPY: top++, stack[top] = stack[top - 1]; break;
        case SWAP: swap(&stack[top], &stack[top - 1]); break;
        case JUMP_IF: at = stack[top--] ? code[at + 1] - 1 : at + 1; break;
        default: return stack[top];
        }
    }
}

int main(int count, char **words)
{
    static const int square[] = {PUSH, 12, COPY, MULTIPLY, STOP};
    printf("%d %d\n", run(square, count > 1), divisor(360, count + 83));
    printf("%08x %08x\n", checksum(words[0], 0xedb88320), checksum(words[count - 1], 0x82f63b78));
    return 0;
}
