from .contents import LastChange as LastChange, ReportContents as ReportContents
from .page import render as render
