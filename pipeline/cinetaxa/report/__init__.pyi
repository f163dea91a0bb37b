from .page import Contents as Contents, render as render
