"""Whole programs, written as a NumPy user would write them.

Each takes the module that it knows as `np`, its input arrays, and a number of rounds.
"""


def heat_equation(np, plate, rounds):
    u = plate.copy()
    u[0, :], u[-1, :] = 100, 0
    for _ in range(rounds):
        laplacian = u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1]
        u[1:-1, 1:-1] += 0.2 * laplacian
        u[:, 0] = u[:, 1]
    return u


def k_means(np, points, rounds):
    centres = points[:5].copy()
    for _ in range(rounds):
        labels = ((points[:, None] - centres) ** 2).sum(-1).argmin(1)
        for k in range(len(centres)):
            centres[k] = points[labels == k].mean(0)
    return centres, np.bincount(labels)


def n_body(np, state, rounds):
    position, velocity, mass = state[:, :3].copy(), state[:, 3:6] * 0.1, np.abs(state[:, 6])
    for _ in range(rounds):
        offset = position[None] - position[:, None]
        distance = np.sqrt((offset**2).sum(-1) + 0.5)
        pull = mass / distance**3
        np.fill_diagonal(pull, 0)
        velocity += 0.01 * np.einsum("ij,ijk->ik", pull, offset)
        position += 0.01 * velocity
    return position, 0.5 * np.sum(mass * np.linalg.norm(velocity, axis=1) ** 2)


def mandelbrot(np, plane, rounds):
    c = (plane[0] + 1j * plane[1]) / 4
    z, count = np.zeros_like(c), np.zeros_like(c, dtype=np.int32)
    for _ in range(rounds):
        inside = np.abs(z) <= 2
        z[inside] = z[inside] ** 2 + c[inside]
        count[inside] += 1
    return count


def train_network(np, table, rounds):
    x, labels = table[:, :6] / 4, (table[:, 0] * table[:, 1] > 0).astype(np.int64)
    rows = np.arange(len(x))
    w1, w2 = table[:6, 6:22] / 8, table[:16, 22:24] / 8
    bias = np.zeros_like(w1[0])
    for _ in range(rounds):
        hidden = np.maximum(x @ w1 + bias, 0)
        logits = hidden @ w2
        chances = np.exp(logits - logits.max(axis=1, keepdims=True))
        chances /= chances.sum(axis=1, keepdims=True)
        loss = -np.log(chances[rows, labels]).mean()
        chances[rows, labels] -= 1
        error = chances / len(x)
        hidden_error = (error @ w2.T) * (hidden > 0)
        w2 -= 0.5 * hidden.T @ error
        w1 -= 0.5 * x.T @ hidden_error
        bias -= 0.5 * hidden_error.sum(0)
    return loss, w1, w2


def solve(np, a, b):
    a, b, n = a.copy(), b.copy(), len(b)
    for k in range(n):
        pivot = k + np.argmax(np.abs(a[k:, k]))
        if pivot != k:
            a[[k, pivot]] = a[[pivot, k]]
            b[k], b[pivot] = b[pivot], b[k]
        for i in range(k + 1, n):
            factor = a[i, k] / a[k, k]
            a[i, k:] -= factor * a[k, k:]
            b[i] -= factor * b[k]
    x = np.zeros_like(b)
    for i in reversed(range(n)):
        x[i] = (b[i] - a[i, i + 1 :] @ x[i + 1 :]) / a[i, i]
    return x


def gaussian_elimination(np, system, rounds):
    x = system[:, -1]
    for _ in range(rounds):
        x = solve(np, system[:, :-1], x / np.abs(x).max())
    return x


def game_of_life(np, noise, rounds):
    board = noise > 1
    for _ in range(rounds):
        shifts = [(i, j) for i in (-1, 0, 1) for j in (-1, 0, 1) if i or j]
        neighbours = sum(np.roll(board, shift, axis=(0, 1)) for shift in shifts)
        board = (neighbours == 3) | (board & (neighbours == 2))
    return board, np.count_nonzero(board)


def conjugate_gradient(np, table, rounds):
    a, b = table.T @ table + 50 * np.eye(table.shape[1]), table[0]
    x, residual, direction = np.zeros_like(b), b.copy(), b.copy()
    squared = residual @ residual
    for _ in range(rounds):
        step = a @ direction
        length = squared / np.dot(direction, step)
        x += length * direction
        residual -= length * step
        squared, previous = residual @ residual, squared
        if np.sqrt(squared) < 1e-12:
            break
        direction = residual + squared / previous * direction
    return x


def equalize_and_find_edges(np, noise, rounds):
    image = np.clip(noise * 12 + 128, 0, 255).astype(np.uint8)
    for _ in range(rounds):
        share = np.bincount(image.ravel(), minlength=256).cumsum() / image.size
        image = np.round(share * 255).astype(np.uint8)[image]
        padded = np.pad(image, 1, mode="edge").astype(np.int16)
        slope = abs(padded[2:, 1:-1] - padded[:-2, 1:-1]) + abs(
            padded[1:-1, 2:] - padded[1:-1, :-2]
        )
        image = np.where(slope > 200, 255 - image, image)
    return image


def portfolio_risk(np, shocks, rounds):
    reports = []
    for scenario in range(1, rounds + 1):
        prices = 100 * np.exp(np.cumsum(shocks * 0.001 * scenario, axis=1))
        drawdown = (1 - prices / np.maximum.accumulate(prices, axis=1)).max(axis=1)
        returns = np.diff(np.log(prices), axis=1)
        worst = np.argsort(drawdown)[-10:]
        figures = np.percentile(drawdown, 95), np.median(prices[:, -1]), returns[worst].std()
        reports.append(np.stack(figures))
    return np.stack(reports)


def page_rank(np, noise, rounds):
    source, target = np.nonzero(noise > 4)
    degree = np.bincount(source, minlength=len(noise))
    rank = np.ones_like(noise[0]) / len(noise)
    for _ in range(rounds):
        received = np.zeros_like(rank)
        np.add.at(received, target, rank[source] / degree[source])
        rank = 0.15 / len(rank) + 0.85 * (received + rank[degree == 0].sum() / len(rank))
    return rank, np.argsort(-rank)[:5]


def shortest_paths(np, noise, rounds):
    distance = np.where(noise > 3, noise, np.inf)
    np.fill_diagonal(distance, 0)
    for k in range(2 * rounds):
        np.minimum(distance, distance[:, k, None] + distance[k], out=distance)
    return distance, distance[np.isfinite(distance)].max()


def principal_component(np, steps, rounds):
    window = np.ones(7) / 7
    noise = np.stack([row - np.convolve(row, window, mode="same") for row in steps.cumsum(1)])
    covariance = np.cov(noise)
    vector = np.ones_like(covariance[0])
    for _ in range(rounds):
        vector, previous = covariance @ vector, vector
        vector /= np.linalg.norm(vector)
        if np.allclose(vector, previous):
            break
    return vector, vector @ covariance @ vector / np.trace(covariance)


def lorenz_ensemble(np, state, rounds):
    def slope(state):
        x, y, z = state
        return np.stack([10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z])

    h = 0.005
    for _ in range(rounds):
        k1 = slope(state)
        k2 = slope(state + h / 2 * k1)
        k3 = slope(state + h / 2 * k2)
        k4 = slope(state + h * k3)
        state = state + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
    return state, state.var(axis=1)
