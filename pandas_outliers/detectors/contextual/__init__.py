"""Predict each cell from the rest of its row, and find the cells that do not fit.

detector     the checks, which meet the table; predictions words what they find
model        joins the votes on levels with the model of the numbers
numbers      learns that model: features, their joint covariance, a predictor, and a few trees
closeness    picks the misfits that an audit reports
repairs      proposes slips and exchanges
"""
