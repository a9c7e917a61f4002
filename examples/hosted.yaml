# Thresholds for trying the examples on Jev. Lines belong to one model, so these are the uncalibrated defaults.
#   pytest -m jev --jev-thresholds examples/hosted.yaml --jev-change examples/flawed.yaml
engine: typesafe
model: jev-1.13.0
