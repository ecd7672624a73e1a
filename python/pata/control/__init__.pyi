from ._controller import Controller as Controller
