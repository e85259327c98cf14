"""Gymnasium's own Taxi, seen as rendered pixels. It needs pygame.

From the root of the repository:

    nrm train 'F(pickup & F dropoff)' --until 0.95 \\
        --world 'exec:python3 python/nrm_gym.py examples/gymnasium/taxi.py:Taxi'
"""
