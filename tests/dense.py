"""The mixed model written out plainly on person-level rows: slow, and independent of the engine."""

import numpy as np
import pandas as pd


class Dense:
    def __init__(self, rows, study="stratified", variance="study", interaction=False, method="REML",
                 covariance="unstructured", adjust_study_mean=True, baseline=True):  # fmt: skip
        trial = pd.factorize(rows.study)[0]
        x, self.y = rows.x.to_numpy(float), rows.y.to_numpy()
        means = rows.groupby(trial).baseline.mean().to_numpy()
        b, m, one = rows.baseline.to_numpy() - means[trial], (means - means.mean())[trial], np.ones(len(x))
        fixed, random = [x], [x - 0.5]
        if interaction:
            fixed += [x * b, x * m] + [m] * (study == "random" and adjust_study_mean)
            random += [(x - 0.5) * b]
        own = [one, b] if baseline else [one]
        if study == "random":
            fixed, random = fixed + own, random + own
        else:
            fixed += [column * (trial == number) for number in range(len(means)) for column in own]
        self.X, self.restricted = np.column_stack(fixed), method == "REML"

        same = trial[:, None] == trial
        self.pairs = [
            (i, j) for i in range(len(random)) for j in range(i + 1) if i == j or covariance != "diagonal"
        ]
        halves = [same * np.outer(random[i], random[j]) for i, j in self.pairs]
        self.parts = [
            half if i == j else half + half.T for half, (i, j) in zip(halves, self.pairs, strict=True)
        ]
        cell = {"study": trial, "arm": x * len(means) + trial, "group": x, "common": one}[variance]
        self.parts += [np.diag(1.0 * (cell == value)) for value in np.unique(cell)]
        self.parts = np.array(self.parts)

    def parameters_of(self, fit):
        """The engine's estimates, in the order of `parts`."""
        model, point = fit.solution.model, fit.solution.optimum.point
        random = model.blocks.random
        between = [point.between[0, random[i], random[j]] for i, j in self.pairs]
        return np.concatenate([between, (model.first_guess * np.exp(point.log_scale)).ravel()])

    def at(self, theta):
        """Log-likelihood, coefficients, their covariance, and V⁻¹."""
        covariance = np.tensordot(theta, self.parts, 1)
        weight = np.linalg.inv(covariance)
        phi = np.linalg.inv(self.X.T @ weight @ self.X)
        beta = phi @ self.X.T @ weight @ self.y
        e = self.y - self.X @ beta
        deviance = len(e) * np.log(2 * np.pi) + np.linalg.slogdet(covariance)[1] + e @ weight @ e
        if self.restricted:
            deviance -= np.linalg.slogdet(phi)[1] + len(beta) * np.log(2 * np.pi)
        return -deviance / 2, beta, phi, weight

    def kenward_roger(self, theta, term):
        _, _, phi, weight = self.at(theta)
        projection = weight - weight @ self.X @ phi @ self.X.T @ weight
        moved = projection @ self.parts
        spread = 2 * np.linalg.inv(np.einsum("aij,bji->ab", moved, moved))
        loading = weight @ self.X @ phi[:, term]
        pulled = self.parts @ loading
        slopes = pulled @ loading
        variance = phi[term, term] + 2 * (spread * (pulled @ projection @ pulled.T)).sum()
        return np.sqrt(variance), 2 * phi[term, term] ** 2 / (slopes @ spread @ slopes)

    def satterthwaite(self, theta, term):
        steps = np.diag(1e-3 * theta)

        def derivative(function):
            return lambda at: np.array([(function(at + h) - function(at - h)) / (2 * h.sum()) for h in steps])

        slopes = derivative(lambda at: self.at(at)[2][term, term])(theta)
        information = -derivative(derivative(lambda at: self.at(at)[0]))(theta)
        return 2 * self.at(theta)[2][term, term] ** 2 / (slopes @ np.linalg.solve(information, slopes))
